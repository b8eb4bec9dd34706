"""What an exported notebook imports. Notebooks outlive releases, so these names must stay."""

import tempfile
from collections.abc import Sequence
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

import matplotlib.text
import pandas as pd
from matplotlib import font_manager
from noto_cjk_sans_otc import FONT_PATH

from iquery.data.dataset import open_dataset
from iquery.data.sources.location import with_credentials
from iquery.events import no_progress
from iquery.settings import load_settings
from iquery.tools.extract.file import write_extract
from iquery.tools.python.worker.inside.dollars import keep_dollars
from iquery.tools.python.worker.inside.frames import read_frame


class Replay:
    """A thread's data, opened again and read-only. With no `db`, the demo database."""

    def __init__(self, db: Sequence[str] = (), **settings: Any) -> None:
        self._settings = load_settings(**settings)
        self._dataset = open_dataset(with_credentials(list(db), [], self._settings) or None, (), self._settings)

    def frame(self, sql: str, source: str | None = None) -> pd.DataFrame:
        """A query's whole result, with the types that `extract_data` gives."""
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, "extract")
            origin = self._dataset.catalog(source).source
            write_extract(origin, origin.parse(sql), path, self._settings, no_progress)
            return read_frame(path)[0]

    def first_rows(self, count: int, sql: str, source: str | None = None) -> pd.DataFrame:
        """For a query whose result was cut, and may be of any size."""
        result = self._dataset.catalog(source).source.query(sql, max_rows=count)
        return pd.DataFrame(result.rows, columns=result.columns)


def use_chart_style() -> None:
    """The look of iQuery's own charts, and a font for Chinese labels."""
    with as_file(files("iquery.tools.python.worker.inside") / "charts.mplstyle") as style:
        matplotlib.rcParams.update(matplotlib.rc_params_from_file(style, use_default_template=False))
    keep_dollars(matplotlib.text)
    font_manager.fontManager.addfont(str(FONT_PATH))
    matplotlib.rcParams["font.family"] = ["DejaVu Sans", "Noto Sans CJK SC"]
