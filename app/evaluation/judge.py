"""Runs a question's gold queries, and holds a turn against them."""

from contextlib import suppress
from dataclasses import dataclass, replace

import sqlglot

from iquery.app.evaluation.compare import is_ordered, same_result
from iquery.app.evaluation.questions import Question
from iquery.app.evaluation.report import Score, Verdict
from iquery.checks.figures import steps_quoted
from iquery.data.dataset import Dataset
from iquery.data.sources.source import Source
from iquery.errors import QueryError, ToolError
from iquery.records import Step, Turn
from iquery.values import plain

MOST_ROWS = 100_000
_ROWS_KEPT = 5


@dataclass(frozen=True)
class Gold:
    rows: list[tuple[object, ...]]
    ordered: bool


def run_gold(source: Source, question: Question) -> list[Gold]:
    """The result of each gold query that runs. Raises the first error where none does."""
    results, errors = [], []
    for written in question.gold:
        sql = _in_dialect(written, question.dialect, source.dialect)
        try:
            result = source.query(sql, max_rows=MOST_ROWS)
            if result.truncated:
                raise QueryError(f"Its result is too large to compare (the limit is {MOST_ROWS:,} rows).")
            results.append(Gold(result.rows, is_ordered(sql, source.dialect)))
        except ToolError as error:
            errors.append(error)
    if errors and not results:
        raise errors[0]
    return results


def blank_outcome(question: Question, verdict: Verdict, reason: str = "") -> Score:
    gold_sql = question.gold[0] if question.gold else None
    return Score(question.id, question.db, question.text, verdict, gold_sql, reason=reason, hardness=question.hardness)


def judge(question: Question, golds: list[Gold], turn: Turn, dataset: Dataset) -> Score:
    step = _answering_step(turn)
    verdict, reason = _verdict(golds, turn, step, dataset)
    return replace(
        blank_outcome(question, verdict, reason),
        sql=step.code if step else None,
        answer=turn.pending.content if turn.pending else turn.answer,
        gold_rows=[plain(row) for row in golds[0].rows[:_ROWS_KEPT]] if golds else [],
        rows=step.rows[:_ROWS_KEPT] if step else [],
        warnings=[finding.kind for finding in turn.warnings],
        usage=turn.usage,
    )


def _verdict(golds: list[Gold], turn: Turn, step: Step | None, dataset: Dataset) -> tuple[Verdict, str]:
    if turn.status == "waiting":
        return "asked", f"It paused ({turn.pending.kind if turn.pending else 'waiting'}), and nobody replies here."
    if turn.status == "declined":
        return ("declined", "") if golds else ("correct", "")
    if turn.status != "answered":
        return "failed", ""
    if not golds:
        return "wrong", "The data cannot answer this, and it did not decline."
    if step is None:
        return "wrong", "It answered with no query whose result could be compared."
    rows: list[list[object]] | list[tuple[object, ...]] = step.rows
    if step.truncated or step.tool != "sql_inter":
        try:
            rows = dataset.catalog(step.args.get("source")).source.query(step.code, max_rows=MOST_ROWS + 1).rows
        except ToolError as error:
            return "wrong", f"Its query failed when it was run in full: {error}"
    if any(same_result(gold.rows, rows, gold.ordered) for gold in golds):
        return "correct", ""
    if any(same_result(gold.rows, rows, ordered=False) for gold in golds):
        return "wrong", "The rows are right, but in another order."
    wanted = len(golds[0].rows)
    return "wrong", "The values differ." if len(rows) == wanted else f"Rows: {len(rows):,}, against {wanted:,} in gold."


def _answering_step(turn: Turn) -> Step | None:
    """The last query that the answer quotes, else the last that ran. Trying each would reward guessing."""
    ran = {index: step for index, step in turn.results().items() if step.language == "sql"}
    return ran[max(steps_quoted(turn.figures) & ran.keys() or ran)] if ran else None


def _in_dialect(sql: str, written_for: str, dialect: str) -> str:
    if written_for and dialect and written_for != dialect:
        with suppress(sqlglot.errors.SqlglotError, ValueError):
            return ";".join(sqlglot.transpile(sql, read=written_for, write=dialect))
    return sql
