"""`eval`: accuracy on a question set."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from iquery.app.cli.options import AsJson
from iquery.app.cli.output import print_json, print_line
from iquery.text import one_line, printable

if TYPE_CHECKING:
    from iquery.app.evaluation import Report, Score, Totals
    from iquery.app.evaluation.run import OnProgress


def evaluate(
    file: Annotated[Path, Argument(help="JSON Lines, each with a question and its gold sql.")],
    model: Annotated[str | None, Option(metavar="NAME", help="A model of the endpoint, or builtin.")] = None,
    db: Annotated[
        list[str] | None, Option(metavar="URL_OR_PATH", help="Default: databases/<db>.sqlite beside the file.")
    ] = None,
    dictionary: Annotated[list[Path] | None, Option(metavar="FILE", help="A data dictionary; may repeat.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FOLDER", help="For results and misses. Default: in IQUERY_HOME.")
    ] = None,
    only_db: Annotated[list[str] | None, Option(metavar="NAME", help="Only this database; may repeat.")] = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="Only the first N questions that have their database.")
    ] = None,
    fresh: Annotated[bool, Option("--fresh", help="Ask again what an earlier run has asked.")] = False,
    careful: Annotated[bool, Option("--careful", help="Get a second opinion on each answer's query.")] = False,
    second_model: Annotated[str | None, Option(metavar="NAME", help="The model that gives it.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure a model's accuracy on questions with gold queries. Run it again to resume."""
    from iquery.app import evaluation

    with _progress() as on_progress:
        report = evaluation.evaluate(
            file,
            model=model,
            db=db,
            dictionary=dictionary or (),
            output=output,
            only_db=only_db or (),
            limit=limit,
            fresh=fresh,
            careful=careful,
            second_model=second_model,
            on_progress=on_progress,
            stream=False,
        )
    if as_json:
        print_json(report.to_dict())
    else:
        _show(report)


@contextmanager
def _progress() -> Iterator["OnProgress"]:
    """On standard error: a bar in a terminal, else a line a question."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    from iquery.app.terminal.text import console

    screen, verdicts = console(stderr=True), []
    columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("{task.description}"))
    bar = Progress(*columns, console=screen, transient=True)
    task = bar.add_task("", total=None)

    def show(outcome: "Score", done: int, total: int) -> None:
        verdicts.append(outcome.verdict)
        bar.update(task, completed=done, total=total, description=f"{verdicts.count('correct')} correct")
        if not screen.is_terminal and outcome.verdict != "no_database":
            screen.out(printable(one_line(f"{done}/{total} {outcome.id}: {outcome.verdict}")), highlight=False)

    if screen.is_terminal:
        with bar:
            yield show
    else:
        yield show


def _show(report: "Report") -> None:
    from rich.table import Column, Table
    from rich.text import Text

    from iquery.app.terminal.text import console

    total = report.summary
    if total.answerable:
        headings = ("correct", "wrong", "declined", "asked", "failed", "accuracy")
        table = Table("database", *(Column(heading, justify="right") for heading in headings), box=None)
        databases = {name: summary for name, summary in report.by("db").items() if summary.answerable}
        for name, summary in databases.items() if len(databases) > 1 else ():
            table.add_row(Text(printable(name)), *_cells(summary))
        table.add_row("all", *_cells(total), style="bold")
        console().print(table)
        print_line(
            f"\n{report.model}: execution accuracy {total.accuracy:.1%} ({total.correct} of {total.answerable})."
        )
    if total.unanswerable:
        print_line(f"Unanswerable questions declined: {total.unanswerable_declined} of {total.unanswerable}.")
    if total.no_database or total.gold_failed:
        print_line(f"Left out: {total.no_database} with no database, {total.gold_failed} whose gold query fails.")
    tokens = (
        f"{total.input_tokens:,} tokens in and {total.output_tokens:,} out{' (estimated)' * total.tokens_estimated}"
    )
    print_line(f"{total.model_calls:,} model calls, {tokens}, {total.seconds:,.1f} s.")
    if report.resumed:
        print_line(f"{report.resumed} of the outcomes are from an earlier run; --fresh asks those again.")
    print_line(f"Misses, each beside its gold query: {report.misses_file}")


def _cells(summary: "Totals") -> list[str]:
    counts = (summary.correct, summary.wrong, summary.declined, summary.asked, summary.failed)
    return [*map(str, counts), f"{summary.accuracy:.1%}"]
