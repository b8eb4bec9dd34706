"""`sql`, `schema` and `demo`: the data, with no model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

from typer import Argument, Exit, Option

from iquery.app.cli.options import DATA, AsJson, with_agent
from iquery.app.cli.output import print_error, print_json, print_line, showing_progress
from iquery.errors import UsageError

if TYPE_CHECKING:
    from iquery.app.agent import IQueryAgent
    from iquery.records import Step

_SHOWN_ROWS = 200


@with_agent(*DATA)
def sql(
    agent: "IQueryAgent",
    query: Annotated[str, Argument(help="One read-only statement.")],
    source: Annotated[str | None, Option(help="database or files, where there are both.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run your own query, through the same guard and checks."""
    with showing_progress():
        step = agent.sql(query, source)
    print_notes(agent)
    finish_with_step(step, as_json=as_json)


def print_notes(agent: "IQueryAgent", *more: str) -> None:
    """On standard error: how the data was read, and whatever else the user should know."""
    from iquery.app.terminal.text import console, line

    for note in (*(note for catalog in agent.dataset().catalogs for note in catalog.source.notes), *more):
        console(stderr=True).print(line(note, "yellow"), soft_wrap=True)


def finish_with_step(step: "Step", *, as_json: bool) -> NoReturn:
    from iquery.app.terminal.render import show_result
    from iquery.app.terminal.text import console

    if as_json:
        print_json(step.to_dict())
    elif step.status == "ok":
        screen = console()
        show_result(screen, step, rows=_SHOWN_ROWS if screen.is_terminal else len(step.rows))
    else:
        print_error(step.output)
    raise Exit(0 if step.status == "ok" else 1)


@with_agent(*DATA)
def schema(
    agent: "IQueryAgent",
    write_dictionary: Annotated[
        Path | None, Option(metavar="FILE", help="Write a starting dictionary for you to fill in.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the tables, columns and profiles as iQuery sees them."""
    from iquery.app.terminal.schema import show_schema
    from iquery.app.terminal.text import console
    from iquery.data.describe import schema_json, starter_dictionary
    from iquery.events import report_progress
    from iquery.paths import replacing

    if write_dictionary and write_dictionary.exists():
        raise UsageError(f"{write_dictionary} exists, and may hold your work. Choose another name.")
    with showing_progress():
        dataset = agent.dataset()
        report_progress("Profiling the tables")
        described = schema_json(dataset)
    if write_dictionary:
        with replacing(write_dictionary) as draft:
            draft.write_text(starter_dictionary(dataset), encoding="utf-8")
    if as_json:
        print_json(described)
    elif write_dictionary:
        print_line(f"Wrote {write_dictionary}. Fill it in, and pass it with --dictionary.")
    else:
        show_schema(console(), described)


def demo(
    url: Annotated[str, Argument(help="A database's URL, or the path of a SQLite or DuckDB file.")],
    csv: Annotated[Path | None, Option(metavar="FILE", help="IBM's Telco CSV, in place of synthetic rows.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write the four demo tables to a database; never over existing ones."""
    from iquery.data.demo import demo_dictionary, write_demo

    with showing_progress():
        written = write_demo(url, csv)
    if as_json:
        return print_json({"tables": written, "synthetic": csv is None, "dictionary": demo_dictionary()})
    for table, rows in written.items():
        print_line(f"{table}: {rows:,} {'' if csv else 'synthetic '}rows")
    return print_line(f"Their dictionary, for --dictionary: {demo_dictionary()}")
