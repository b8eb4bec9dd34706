"""The front ends: `IQueryAgent`, the command line, the page, reports and eval."""

from iquery.records import Turn


def _turn_html(turn: Turn) -> str:
    from iquery.app.reports.html import turn_html

    return turn_html(turn)


Turn.html_view = _turn_html
