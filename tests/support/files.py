"""Load data files and look at what came of them."""

from dataclasses import dataclass
from pathlib import Path

import duckdb

from iquery.data.files import load_files
from iquery.settings import load_settings


@dataclass
class Loaded:
    database: Path
    notes: list[str]

    def query(self, sql):
        with duckdb.connect(self.database, read_only=True) as connection:
            return connection.execute(sql).fetchall()

    @property
    def tables(self):
        return [name for (name,) in self.query("SHOW TABLES")]

    def types(self, table=None):
        return dict(row[:2] for row in self.query(f'DESCRIBE "{table or self.only_table}"'))

    def rows(self, table=None):
        return self.query(f'FROM "{table or self.only_table}"')

    def left_out(self):
        """The line and the reason of each row that is not among the data."""
        return self.query(f'SELECT line, reason FROM left_out."{self.only_table}"')

    @property
    def only_table(self):
        [table] = self.tables
        return table

    @property
    def said(self):
        return "\n".join(self.notes)


def load(*paths, **options):
    loaded = load_files([Path(path) for path in paths], load_settings(**options))
    return Loaded(loaded.database, loaded.notes)


def load_text(content, name="data.csv", **options):
    """Write the file in the test's working folder, and load it."""
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load(name, **options)
