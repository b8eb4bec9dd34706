"""`metrics` and `explain`: defined figures and their changes, with no model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from iquery.app.cli.data import finish_with_step, print_notes
from iquery.app.cli.options import DATA, AsJson, with_agent
from iquery.app.cli.output import print_json, showing_progress
from iquery.errors import UsageError

if TYPE_CHECKING:
    from iquery.app.agent import IQueryAgent

_METRIC_HELP = "A metric's name, or aggregates such as 'SUM(late) / COUNT(*)'."


@with_agent(*DATA)
def metrics(
    agent: "IQueryAgent",
    names: Annotated[list[str] | None, Argument(metavar="[METRIC]...", help=_METRIC_HELP, show_default=False)] = None,
    by: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Split by it; COLUMN:month for a period. May repeat.")
    ] = None,
    where: Annotated[str | None, Option(metavar="SQL", help="A condition, or a segment's name.")] = None,
    compare: Annotated[str | None, Option(metavar="period|year", help="Add the period or the year before.")] = None,
    show_sql: Annotated[bool, Option("--show-sql", help="Print the compiled query too.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the dictionary's metrics, or compute one."""
    from iquery.app.terminal.metrics import show_metrics
    from iquery.app.terminal.text import code, console
    from iquery.data.metrics import definition_problems

    if not names and (by or where or compare):
        raise UsageError("Name the metric to compute. `iquery metrics` alone lists them.")
    with showing_progress():
        problems = definition_problems(agent.dataset())
        step = agent.metrics(names, by or (), where, compare=compare) if names else None
    print_notes(agent, *problems, *(step.notes if step else ()))
    if step:
        if show_sql and step.sql and not as_json:
            console().print(code(step.sql + "\n", "sql", console()), soft_wrap=True)
        finish_with_step(step, as_json=as_json)
    elif as_json:
        print_json({"metrics": [metric.to_dict() for metric in agent.metrics()], "problems": problems})
    else:
        show_metrics(console(), agent.metrics())


@with_agent(*DATA)
def explain(
    agent: "IQueryAgent",
    metric: Annotated[str, Argument(help=_METRIC_HELP)],
    before: Annotated[str, Option(metavar="SQL", help="The condition of the rows to compare with.")],
    after: Annotated[str, Option(metavar="SQL", help="The condition of the rows in question.")],
    by: Annotated[list[str] | None, Option(metavar="COLUMN", help="Try only these columns. May repeat.")] = None,
    chart: Annotated[
        Path | None, Option(metavar="FILE", help="Where to save the waterfall: .png, .svg or .pdf.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find the segments that account for a metric's change."""
    from iquery.app.terminal.metrics import show_explanation
    from iquery.app.terminal.text import console
    from iquery.text import language_of

    if chart is None and not as_json:
        chart = agent.settings.home / "waterfall.png"
    with showing_progress():
        found = agent.explain(metric, before, after, by or (), chart=chart)
    print_notes(agent)
    if as_json or found.status != "ok":
        finish_with_step(found, as_json=as_json)
    show_explanation(console(), found, language_of(metric))
