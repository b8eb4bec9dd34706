"""The list of metrics, and an explanation, on a console."""

from collections.abc import Sequence

from rich.console import Console

from iquery.app.terminal.render import show_warnings
from iquery.app.terminal.text import line, table
from iquery.data.metrics import Metric
from iquery.records import Explanation
from iquery.text import Language, one_line
from iquery.tools.metrics.wording import closing_lines, number, opening_lines

_HOW = "No metric is defined. Add a line such as this to a dictionary:\n- **revenue**: all sales, `SUM(invoice.total)`"


def show_metrics(screen: Console, metrics: Sequence[Metric]) -> None:
    if not metrics:
        screen.print(line(_HOW), soft_wrap=True)
    for metric in metrics:
        synonyms = f" ({', '.join(metric.synonyms)})" if metric.synonyms else ""
        description = f": {metric.description}" if metric.description else ""
        screen.print(line(metric.name, "bold") + line(synonyms + description), soft_wrap=True)
        screen.print(line(f"  {one_line(metric.expression)}", "cyan"), soft_wrap=True)


def show_explanation(screen: Console, found: Explanation, language: Language) -> None:
    first, *others = opening_lines(found, language)
    screen.print(line(first, "bold"), *map(line, others), sep="\n", soft_wrap=True)
    rows = [
        [
            name,
            number(before),
            number(after),
            number(effect, signed=True),
            "–" if share is None else f"{share:.1f}",
            *(number(each, signed=True) for each in parts),
        ]
        for name, before, after, effect, share, *parts in found.rows
    ]
    grid = table(found.columns, rows)
    for column in grid.columns[1:]:
        column.justify = "right"
    screen.print("", grid, "")
    screen.print(line("\n".join(closing_lines(found, language)), "dim"), soft_wrap=True)
    for path in found.files:
        screen.print(line(f"Saved {path}", "green"), soft_wrap=True)
    show_warnings(screen, found.warnings)
