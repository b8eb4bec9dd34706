"""Finds the step that a spreadsheet is asked of, and all of its rows."""

import pickle
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING

from iquery.app.reports.options import ExportOptions
from iquery.app.reports.results import is_whole
from iquery.app.reports.sheets import Rows
from iquery.errors import UsageError
from iquery.records import Step, Thread

if TYPE_CHECKING:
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
    step: Step, dataset: Callable[[], "Dataset"], timeout: float, check_size: Callable[[int, int], None] | None = None
) -> Iterator[tuple[Sequence[str], Rows]]:
    """The recorded rows where they are all there; otherwise the query runs again.

    Its rows go to a scratch file first. So a slow writer neither holds the database nor spends the query's time limit,
    and `check_size(rows, columns)` refuses a result before any of it is written.
    """
    if check_size:
        check_size(step.row_count or 0, len(step.columns))
    is_query = step.tool in ("sql_inter", "extract_data")
    if is_whole(step) and not (is_query and _may_be_clipped(step)):
        yield step.columns, step.rows
        return
    if not is_query:
        raise UsageError(
            f"Only the first {len(step.rows):,} rows of this result were kept, and it is not a query that can run "
            "again. Export the thread to .ipynb, and save the frame there with to_csv."
        )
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


def _may_be_clipped(step: Step) -> bool:
    """A record keeps only the start of a very long value: text ends in an ellipsis, and bytes just stop."""
    texts = (value for row in step.rows for value in row if isinstance(value, str) and len(value) >= _LONG_VALUE)
    return any(text.endswith("…") or text.startswith("0x") for text in texts)
