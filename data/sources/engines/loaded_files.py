"""The user's CSV, Excel and Parquet files, read through their DuckDB copy, which is renewed when they change."""

import re
from collections.abc import Sequence
from pathlib import Path

import duckdb

from iquery.data.files.cache import LEFT_OUT, discard_copy, load_files
from iquery.data.files.names import quoted
from iquery.data.schema import Definitions, Table
from iquery.data.sources.engines.duckdb import DuckDB, DuckDBSession
from iquery.data.sources.engines.protocol import Fetch
from iquery.errors import IQueryError, SourceUnavailable
from iquery.events import Progress, no_progress
from iquery.settings import Settings


class DuckDBOfFiles(DuckDB):
    def __init__(self, paths: Sequence[Path], settings: Settings, progress: Progress) -> None:
        self._paths, self._settings = paths, settings
        super().__init__(self._load(progress), settings)

    def _load(self, progress: Progress = no_progress) -> Path:
        self._loaded = load_files(self._paths, self._settings, progress)
        self.notes = self._loaded.notes
        return self._loaded.database

    def connect(self) -> DuckDBSession:
        try:
            return super().connect()
        except SourceUnavailable as error:  # It is damaged, or another process has replaced it with a newer one.
            if "open for writing" in str(error):
                raise
            discard_copy(self.path)
            self.path = self._load()
            return super().connect()

    def explain(self, error: Exception) -> IQueryError:
        if isinstance(error, duckdb.Error) and re.search(
            r"Corrupt database file|Could not read enough bytes", str(error)
        ):
            discard_copy(self.path)
            return SourceUnavailable("The cached copy of the files was damaged, and will be made again. Ask once more.")
        return super().explain(error)

    def version(self, fetch: Fetch) -> str:
        """Also loads the files again if they changed. That removes the old copy, which retires its sessions."""
        self.path = self._load()
        return self.path.name

    def definitions(self, fetch: Fetch) -> Definitions:
        """To hide a column of times is to hide its twin in UTC."""
        definitions = super().definitions(fetch)
        for table, column in fetch("SELECT table_name, column_name FROM duckdb_columns() WHERE NOT internal"):
            if twin := re.fullmatch(r"(.+)_utc(_\d+)?", column):
                definitions.generated.setdefault(table, {})[column] = quoted(twin[1])
        return definitions

    def reflect(self, fetch: Fetch) -> list[Table]:
        """The rows that were left out can be queried, but are not offered as data."""
        tables = [table for table in super().reflect(fetch) if table.schema != LEFT_OUT]
        for table in tables:
            table.total_rows = self._loaded.total_rows.get(table.name, [])
            for column in table.columns:
                column.doubt = self._loaded.doubts.get(table.name, {}).get(column.name)
        return tables
