"""The demo database: a telecom's customers in four tables, and their dictionary."""

import sqlite3
from contextlib import closing
from pathlib import Path

from iquery.errors import SetupError
from iquery.paths import replacing

_EDITION = 2  # Raise it when the generator changes.


def demo_database(home: Path) -> Path:
    """A SQLite file of synthetic customers, made on first use."""
    path = home / "demo" / str(_EDITION) / "iquery-demo-synthetic.sqlite"
    if not path.exists():
        from iquery.data.demo.generator import synthetic_customers
        from iquery.data.demo.writer import fill

        try:
            with replacing(path) as draft, closing(sqlite3.connect(draft, isolation_level=None)) as connection:
                fill(connection.cursor(), "sqlite", synthetic_customers())
        except (OSError, sqlite3.Error) as error:
            raise SetupError(
                f"Cannot write the demo database ({error}). Set IQUERY_HOME to a writable folder."
            ) from None
    return path


def demo_dictionary() -> Path:
    return Path(__file__).with_name("dictionary.md")


def write_demo(url: str, csv: Path | None = None) -> dict[str, int]:
    """Write the four tables, all or none, from the generator or from IBM's file. Returns the rows of each."""
    from iquery.data.demo.generator import synthetic_customers
    from iquery.data.demo.telco_csv import read_customers
    from iquery.data.demo.writer import write_tables

    return write_tables(url, read_customers(csv) if csv else synthetic_customers())
