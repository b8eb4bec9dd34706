"""Small SQLite databases, opened with a dictionary and settings."""

import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

from iquery.data.dataset import open_dataset
from iquery.data.describe import schema_context
from iquery.settings import load_settings


def sqlite_file(script):
    """In the test's working folder."""
    path = Path(f"{uuid.uuid4().hex[:8]}.sqlite").absolute()
    run_script(path, script)
    return path


def run_script(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"BEGIN; {script}; COMMIT")


def numbered(table, columns, count):
    """SQL for a table whose columns are expressions of i, from 1 to `count`."""
    rows = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})"
    return f"INSERT INTO {table} {rows} SELECT {columns} FROM n;"


def opened(db, dictionary="", suffix=".md", **settings):
    path = Path(f"{uuid.uuid4().hex[:8]}{suffix}")
    path.write_text(dictionary, encoding="utf-8")
    return open_dataset(db, [path] if dictionary else [], load_settings(**settings))


def schema_text(dataset, question="", recent_sql=(), max_chars=12_000):
    return schema_context(dataset, question, recent_sql, max_chars).text


def record_queries(catalog):
    """A list that grows with each query that the catalog's source runs."""
    seen, query = [], catalog.source.query

    def recording(sql, **options):
        seen.append(sql)
        return query(sql, **options)

    catalog.source.query = recording
    return seen
