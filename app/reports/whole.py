"""Finds the step that a spreadsheet is asked of, and all of its rows."""

import pickle
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from iquery.app.reports.options import ExportOptions
from iquery.app.reports.results import is_whole
from iquery.app.reports.sheets import Rows
from iquery.errors import UsageError
from iquery.paths import result_file
from iquery.records import Step, Thread
from iquery.values import restored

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
    if options.turns is not None:
        chosen = {id(step) for turn in options.chosen(thread) for step in turn.steps}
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
) -> Iterator[tuple[Sequence[str], Rows]]:
    """The recorded rows where they are all there; otherwise the frame that Python gave, or the query run again.

    A query's rows go to a scratch file first. So a slow writer neither holds the database nor spends the query's time
    limit, and `check_size(rows, columns)` refuses a result before any of it is written.
    """
    if check_size:
        check_size(step.row_count or 0, len(step.columns))
    if is_recorded(step):
        yield step.columns, recorded_rows(step)
        return
    if (frame := saved_frame(step, folder)) is not None:
        yield step.columns, _frame_rows(frame)
        return
    if not is_query(step):
        raise UsageError(not_kept(step))
    catalog = dataset().catalog(step.args.get("source"))
    catalog.ensure_visible(step.code)
    with tempfile.TemporaryFile() as scratch:
        batches = rows = 0
        with catalog.source.stream(step.code, timeout=timeout, batch_rows=_BATCH_ROWS) as stream:
            for batch in stream:
                batches, rows = batches + 1, rows + len(batch)
                if check_size:
                    check_size(rows, len(stream.columns))
                pickle.dump(batch, scratch)
        scratch.seek(0)
        yield stream.columns, chain.from_iterable(pickle.load(scratch) for _ in range(batches))


def is_query(step: Step) -> bool:
    return step.language == "sql"


def is_recorded(step: Step) -> bool:
    """Whether the step's record holds all of every value."""
    return is_whole(step) and not (is_query(step) and _may_be_clipped(step))


def recorded_rows(step: Step) -> list[list[Any]]:
    return [list(map(restored, row, step.types)) for row in step.rows] if step.types else step.rows


def saved_frame(step: Step, folder: Path) -> "pd.DataFrame | None":
    if not (path := result_file(folder, step.id)).is_file():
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
