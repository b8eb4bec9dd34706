"""Finds the step that a spreadsheet is asked of, and all of its rows."""

import logging
import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from iquery.app.reports.options import ExportOptions
from iquery.app.reports.results import is_whole
from iquery.app.reports.sheets import Rows
from iquery.data.sources.source import MAX_CELL_CHARS
from iquery.errors import Refused, UsageError
from iquery.events import Event, emit, is_heard
from iquery.paths import extract_file, result_file
from iquery.records import Step, Thread
from iquery.values import plain, restored

if TYPE_CHECKING:
    import pandas as pd

    from iquery.data.dataset import Dataset

_LONG_VALUE = 200
_BATCH_ROWS = 2000


def table_steps(thread: Thread) -> dict[int, Step]:
    """The steps that gave a table, by their number in the thread."""
    steps = enumerate((step for turn in thread.turns for step in turn.steps), 1)
    return {number: step for number, step in steps if step.status == "ok" and step.columns}


def choose_step(thread: Thread, options: ExportOptions) -> Step:
    tables, number = table_steps(thread), options.step
    turns = thread.turns if options.turns is None else options.chosen(thread)
    chosen = {id(step) for turn in turns for step in (turn.results().values() if number is None else turn.steps)}
    tables = {number: step for number, step in tables.items() if id(step) in chosen}
    if not tables:
        raise UsageError("No step to export gave a table. Ask for one, or export to .html.")
    if number is not None and number not in tables:
        raise UsageError(f"Step {number} gave no table. Choose one of: {', '.join(map(str, tables))}.")
    return tables[max(tables) if number is None else number]


@contextmanager
def whole_result(
    step: Step,
    folder: Path,
    dataset: Callable[[], "Dataset"],
    timeout: float,
    check_size: Callable[[int, int], None] | None = None,
    *,
    in_memory: bool = False,
) -> Iterator[tuple[Sequence[str], Rows]]:
    """The rows that the step fetched, where the thread's `folder` has them all; otherwise the query runs again.

    Its rows go to a scratch file first, or to memory. So a slow writer neither holds the database nor spends the time
    limit, and a result that has changed, or that `check_size(rows, columns)` refuses, is refused before any is written.
    """
    if check_size:
        check_size(step.row_count or 0, len(step.columns))
    if (extract := extract_file(folder, step.revision)).exists():
        from iquery.tools.extract.file import read_rows

        yield step.columns, read_rows(extract)
        return
    if is_recorded(step):
        yield step.columns, recorded_rows(step)
        return
    if (frame := saved_frame(step, folder)) is not None:
        yield step.columns, _frame_rows(frame)
        return
    if not is_query(step):
        raise UsageError(not_kept(step))
    batches = _run_again(step, dataset(), timeout, check_size)
    if in_memory:
        yield step.columns, list(chain.from_iterable(batches))
        return
    with tempfile.TemporaryFile() as scratch:
        count = 0
        for batch in batches:
            pickle.dump(batch, scratch)
            count += 1
        scratch.seek(0)
        yield step.columns, chain.from_iterable(pickle.load(scratch) for _ in range(count))


def _run_again(
    step: Step, dataset: "Dataset", timeout: float, check_size: Callable[[int, int], None] | None
) -> Iterator[Sequence[Sequence[Any]]]:
    catalog = dataset.catalog(step.args.get("source"))
    if step.id:  # The user's own query has none, and nothing is hidden from the user.
        catalog.ensure_visible(step.code)
    missing, rows = Counter(_comparable(row, step) for row in step.rows), 0
    with catalog.source.stream(step.code, timeout=timeout, batch_rows=_BATCH_ROWS) as stream:
        for batch in stream:
            rows += len(batch)
            if check_size:
                check_size(rows, len(stream.columns))
            if missing:
                missing -= Counter(_comparable(row, step) for row in batch)
            yield batch
    _check_unchanged(step, missing.total(), rows)
    statement = (
        f"The query ran again, as the thread holds only part of its result. The {len(step.rows):,} rows that it holds "
        f"are unchanged among the {rows:,}; the rest is as the data stands now."
    )
    emit(Event("notice", statement)) if is_heard() else logging.getLogger("iquery").warning(statement)


def _check_unchanged(step: Step, missing: int, rows: int) -> None:
    if missing:
        change = f"{missing:,} of the {len(step.rows):,} rows that it saw are now different or gone"
    elif step.row_count not in (None, rows):
        change = f"it had {step.row_count:,} rows, and now has {rows:,}"
    elif step.row_count is None and step.truncated and rows <= len(step.rows):
        change = f"it had more than {rows:,} rows, and now has no more"
    else:
        return
    raise Refused(
        f"The result has changed since the answer: {change}. Nothing was written. Ask again and export that answer; "
        "for data that never rests, raise IQUERY_MAX_ROWS first."
    )


def _comparable(row: Sequence[Any], step: Step) -> tuple[str, ...]:
    """The same for a driver's row and for its record, which may have been clipped, or have passed through pandas."""
    longest = MAX_CELL_CHARS - 1 if step.tool in ("sql_inter", "query_metrics") else _LONG_VALUE - 1

    def text(value: Any) -> str:
        if isinstance(value, float):  # A sum's last digits depend on the order in which the engine adds.
            return str(int(value)) if value.is_integer() else f"{value:.10g}"
        return str(value).removesuffix(" 00:00:00")[:longest].encode(errors="replace").decode()

    return tuple(text(plain(value)) for value in row)


def is_query(step: Step) -> bool:
    return step.language == "sql"


def is_recorded(step: Step) -> bool:
    """Whether the step's record holds all of every value."""
    return is_whole(step) and not (is_query(step) and _may_be_clipped(step))


def recorded_rows(step: Step) -> list[list[Any]]:
    return [list(map(restored, row, step.types)) for row in step.rows] if step.types else step.rows


def saved_frame(step: Step, folder: Path) -> "pd.DataFrame | None":
    if not (path := result_file(folder, step.revision)).is_file():
        return None
    from iquery.frames import load_frame

    return load_frame(path)


def not_kept(step: Step) -> str:
    return (
        f"Only the first {len(step.rows):,} rows of this result were kept, and it is not a query that can run "
        "again. Export the thread to .ipynb, and save the frame there with to_csv."
    )


def _frame_rows(frame: "pd.DataFrame") -> Iterator[list[Any]]:
    from iquery.frames import named_columns
    from iquery.tools.python.worker.inside.display import plain_cells

    columns = [plain_cells(column) for _, column in named_columns(frame)]
    return map(list, zip(*columns, strict=True))


def _may_be_clipped(step: Step) -> bool:
    """A record keeps only the start of a very long value: text ends in an ellipsis, and bytes just stop."""
    texts = (value for row in step.rows for value in row if isinstance(value, str) and len(value) >= _LONG_VALUE)
    return any(text.endswith("…") or text.startswith("0x") for text in texts)
