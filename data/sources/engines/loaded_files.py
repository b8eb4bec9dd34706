"""The user's CSV, Excel and Parquet files, read through their DuckDB copy, which is renewed when they change."""

from collections.abc import Sequence
from pathlib import Path

from iquery.data.files import load_files
from iquery.data.sources.engines.duckdb import DuckDB, DuckDBSession
from iquery.data.sources.engines.protocol import Fetch
from iquery.events import Progress, no_progress
from iquery.settings import Settings


class DuckDBOfFiles(DuckDB):
    def __init__(self, paths: Sequence[Path], settings: Settings, progress: Progress) -> None:
        self._paths, self._settings = paths, settings
        super().__init__(self._load(progress), settings)

    def _load(self, progress: Progress = no_progress) -> Path:
        loaded = load_files(self._paths, self._settings, progress)
        self.notes = loaded.notes
        return loaded.database

    def connect(self) -> DuckDBSession:
        if not self.path.exists():  # Another process saw the files change first, and removed the stale copy.
            self.path = self._load()
        return super().connect()

    def version(self, fetch: Fetch) -> str:
        """Also loads the files again if they changed. That removes the old copy, which retires its sessions."""
        self.path = self._load()
        return self.path.name
