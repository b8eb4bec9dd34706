"""
`SELECT *` on a huge table, on each engine: the time to the cut result, and the memory that it adds.

    python benchmarks/row_cap.py [--rows 50000000] [ENGINE ...]

Needs the test servers (tests/support/servers.py) and about 3 GB of disk an engine. Filling the tables takes minutes.
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

FILL = {
    "sqlite": "CREATE TABLE big AS WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < {rows}) "
    "SELECT i, i % 97 AS bucket, 'row ' || i AS label FROM c",
    "duckdb": "CREATE TABLE big AS SELECT i, i % 97 AS bucket, 'row ' || i AS label FROM range({rows}) c(i)",
    "mysql": "CREATE TABLE big ENGINE = MyISAM AS "
    "SELECT seq AS i, seq % 97 AS bucket, concat('row ', seq) AS label FROM seq_1_to_{rows}",
    "postgres": "CREATE UNLOGGED TABLE big AS "
    "SELECT i, i % 97 AS bucket, 'row ' || i AS label FROM (SELECT generate_series(1, {rows}) AS i) c",
}


def measure(url, sql):
    """Runs in a process of its own, so that the peak is this query's."""
    from iquery.data.sources.opening import open_sources
    from iquery.settings import load_settings

    (source,) = open_sources(url, load_settings())
    source.query("SELECT 1")
    before, started = psutil.Process().memory_info().rss, time.perf_counter()
    result = source.query(sql)
    seconds = time.perf_counter() - started
    assert result.truncated
    return len(result.rows), seconds, (peak_bytes() - before) / 2**20


def peak_bytes():
    status = Path("/proc/self/status")
    if status.exists():  # On Linux, getrusage would report the parent's peak.
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main():
    from support.engines import scratch

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("engines", nargs="*", default=list(FILL))
    args = parser.parse_args()
    print(f"{args.rows:,} rows\n| engine | query | rows kept | seconds | added MB |\n| --- | --- | --- | --- | --- |")
    for engine in args.engines:
        with tempfile.TemporaryDirectory() as folder, scratch(engine, Path(folder)) as database:
            database.run(FILL[engine].format(rows=args.rows))
            for sql in ("SELECT * FROM big", f"SELECT * FROM big LIMIT {args.rows}"):
                with ProcessPoolExecutor(1, get_context("spawn")) as child:
                    kept, seconds, added = child.submit(measure, database.url, sql).result()
                print(f"| {engine} | {sql} | {kept} | {seconds:.3f} | {added:.1f} |", flush=True)


if __name__ == "__main__":
    main()
