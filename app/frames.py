"""A step's whole result, as a DataFrame."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa

from iquery.app.reports.whole import saved_frame, whole_result
from iquery.data.dataset import Dataset
from iquery.records import Step
from iquery.settings import Settings
from iquery.tools.extract.batches import to_batch
from iquery.tools.extract.file import distinct_names
from iquery.tools.python.worker.inside.frames import frame_of

_BATCH_ROWS = 10_000


def step_frame(step: Step, folder: Path, dataset: Callable[[], Dataset], settings: Settings) -> pd.DataFrame:
    """Python's result is as the code left it. A query's has the types that `extract_data` gives."""
    if (saved := saved_frame(step, folder)) is not None:
        return saved
    with whole_result(step, folder, dataset, settings.timeout, in_memory=True) as (columns, rows):
        names, rest = distinct_names(list(columns)), iter(rows)
        tables = [pa.table(to_batch(names, batch)) for batch in iter(lambda: list(islice(rest, _BATCH_ROWS)), [])]
    return frame_of(tables or [pa.table(to_batch(names, []))])[0]
