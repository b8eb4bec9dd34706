"""A step's whole result, as a DataFrame."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pyarrow as pa

from iquery.app.reports.whole import is_query, is_recorded, not_kept, recorded_rows, saved_frame
from iquery.data.dataset import Dataset
from iquery.errors import UsageError
from iquery.records import Step
from iquery.settings import Settings
from iquery.tools.extract.batches import to_batch
from iquery.tools.extract.file import distinct_names, query_frame
from iquery.tools.python.worker.inside.frames import frame_of


def step_frame(step: Step, folder: Path, dataset: Callable[[], Dataset], settings: Settings) -> pd.DataFrame:
    """A query's columns get the types that `extract_data` gives. It runs again only if the record won't do."""
    if (saved := saved_frame(step, folder)) is not None:
        return saved
    if is_recorded(step) and (step.types or not is_query(step)):
        return frame_of([pa.table(to_batch(distinct_names(step.columns), recorded_rows(step)))])[0]
    if not is_query(step):
        raise UsageError(not_kept(step))
    return query_frame(dataset().catalog(step.args.get("source")).source, step.code, settings)
