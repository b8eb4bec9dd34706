"""
`iquery explain` on a large table of eight columns, against one GROUP BY of those columns.

    python benchmarks/explain.py [--rows 10000000] [--shapes few some many]

The table is in DuckDB, whose work counts in the process's CPU time. Each measure has a new process with its memory
capped, and starts with no profile in the cache. A fall is planted in one segment of three columns.
"""

import argparse
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import duckdb
from row_cap import peak_bytes

SHAPES = {"few": [2, 3, 3, 4, 4, 5, 5, 6], "some": [3, 4, 5, 5, 6, 6, 8, 10], "many": [3, 4, 5, 8, 12, 20, 50, 200]}
COLUMNS = [f"c{n}" for n in range(8)]
PLANTED = {"c0": "v1", "c2": "v2", "c4": "v3"}
MEMORY_CAP = 6 << 30


def fill(path, rows, sizes):
    columns = ", ".join(
        f"'v' || floor(random() * {size})::INT AS {name}" for name, size in zip(COLUMNS, sizes, strict=True)
    )
    planted = " AND ".join(f"{name} = '{value}'" for name, value in PLANTED.items())
    with duckdb.connect(path, config={"memory_limit": "2GB", "threads": 1}) as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute("SELECT setseed(0.1)")
        connection.execute(
            f"CREATE TABLE sales AS SELECT *, (10 + 80 * random()) * IF(month = 2 AND {planted}, 0.5, 1) AS amount "
            f"FROM (SELECT i AS id, 1 + i % 2 AS month, {columns} FROM range({rows}) t(i))"
        )


def group_by(path):
    """The groups are summed up in the engine, so that fetching them adds nothing."""
    keys = ", ".join(COLUMNS)
    with duckdb.connect(path, read_only=True, config={"memory_limit": "3GB"}) as connection:
        started = time.process_time()
        sql = f"SELECT COUNT(*), SUM(total) FROM (SELECT {keys}, SUM(amount) AS total FROM sales GROUP BY {keys})"
        return connection.sql(sql).fetchall()[0][0], time.process_time() - started


def explain(path):
    import iquery.data.metrics.change  # noqa: F401
    from iquery import IQueryAgent

    with IQueryAgent(db=path, timeout=600) as agent:
        started = time.process_time()
        found = agent.explain("SUM(amount)", "month = 1", "month = 2")
        return [cause.segment for cause in found.causes] == [PLANTED], time.process_time() - started


def capped(work, path):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    return *work(path), peak_bytes() / 2**20


def measure(work, path):
    with ProcessPoolExecutor(1, get_context("spawn")) as child:
        return child.submit(capped, work, path).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--shapes", nargs="+", choices=list(SHAPES), default=list(SHAPES))
    args = parser.parse_args()
    print("| groups | GROUP BY: CPU s | peak MB | explain: CPU s | peak MB | times | found |\n" + "| --- " * 7 + "|")
    for shape in args.shapes:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["IQUERY_HOME"], path = f"{folder}/home", str(Path(folder) / "sales.duckdb")
            fill(path, args.rows, SHAPES[shape])
            (groups, base, base_peak), (is_found, seconds, peak) = measure(group_by, path), measure(explain, path)
            cells = f"{groups:,} | {base:.2f} | {base_peak:.0f} | {seconds:.2f} | {peak:.0f} | {seconds / base:.1f}"
            print(f"| {cells} | {'yes' if is_found else 'no'} |", flush=True)


if __name__ == "__main__":
    main()
