"""Small databases for the result checks, and a way to run a query through them."""

import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb

from iquery.checks import check_query
from iquery.tools.sql.tool import run_query

CASES = Path(__file__).parents[1] / "checks" / "cases"


def statements_in(name):
    return [part for part in (CASES / name).read_text(encoding="utf-8").split(";\n") if part.strip()]


def write_file(path, statements):
    connection = duckdb.connect(path) if path.suffix == ".duckdb" else sqlite3.connect(path, isolation_level=None)
    with closing(connection):
        for statement in statements:
            connection.execute(statement)
    return path


def check(catalog, sql, language="en"):
    return check_query(catalog, run_query(catalog, sql, catalog.settings), language)


def kinds(findings):
    return [finding.kind for finding in findings]
