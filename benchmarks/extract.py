"""extract_data beside pandas.read_sql, on a table of 8 columns that this script makes and drops. Linux only.

    python benchmarks/extract.py [--rows N] [--mysql mysql://root@127.0.0.1] [--postgres postgresql://postgres@127.0.0.1]

Each reader runs in a fresh process that has imported pandas. Time is the wall clock's, and for extract_data it includes
starting the worker and saving the snapshot. Memory is the peak of all the reader's processes together (proportional
set size, sampled every 50 ms), less what the first held before.
"""

import argparse
import contextlib
import importlib.util
import json
import resource
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import psutil
import sqlalchemy

QUERY = "SELECT * FROM orders"
DRIVERS = {"mysql": "mysql+pymysql", "postgresql": "postgresql+psycopg", "sqlite": "sqlite"}
TABLE = """CREATE TABLE orders (id BIGINT, customer VARCHAR(20), city VARCHAR(20), quantity INTEGER,
    price DECIMAL(10, 2), weight DOUBLE PRECISION, day DATE, note VARCHAR(60))"""


def connect(url):
    parsed = sqlalchemy.make_url(url)
    return sqlalchemy.create_engine(parsed.set(drivername=DRIVERS[parsed.drivername]), isolation_level="AUTOCOMMIT")


def fill(url, rows):
    engine = connect(url)
    on_sqlite = url.startswith("sqlite")

    def joined(text, number):
        return f"'{text}' || ({number})" if on_sqlite else f"CONCAT('{text}', {number})"

    day = {
        "sqlite": "DATE('2020-01-01', '+' || (n % 1500) || ' days')",
        "mysql": "DATE '2020-01-01' + INTERVAL (n % 1500) DAY",
        "postgresql": "DATE '2020-01-01' + (n % 1500)",
    }[engine.name]
    with engine.connect().execution_options(no_parameters=True) as connection:
        run = connection.exec_driver_sql
        run(TABLE)
        run("CREATE TABLE digits (d INTEGER)")
        run("INSERT INTO digits VALUES " + ", ".join(f"({digit})" for digit in range(1000)))
        run(
            f"INSERT INTO orders SELECT n, {joined('customer-', 'n % 50000')}, {joined('city ', 'n % 300')}, "
            f"NULLIF(n % 20, 0), (n % 99991) / 100.0, n / 7.0, {day}, {joined('a short note on order ', 'n')} "
            f"FROM (SELECT a.d * 1000 + b.d AS n FROM digits a, digits b) numbers WHERE n < {rows}"
        )
    engine.dispose()


def read(reader, url, home):
    """In the measured process: get ready, wait for the word, read, and report."""
    import pandas as pd

    from iquery.data.dataset import open_dataset
    from iquery.settings import load_settings
    from iquery.tools.extract.tool import extract_tool
    from iquery.tools.python.tool import close_workspace
    from iquery.tools.tool import ToolContext

    if reader == "extract_data, no connectorx":
        sys.modules["connectorx"] = None
    settings = load_settings(home=home, timeout=600)
    dataset, engine, folder = open_dataset(url, settings=settings), connect(url), Path(home, uuid.uuid4().hex)
    print(flush=True)
    input()
    started, cpu_before = time.perf_counter(), cpu_seconds()
    if reader == "read_sql":
        rows = len(pd.read_sql(QUERY, engine))
    else:
        context = ToolContext(dataset, settings, folder, "1")
        rows = extract_tool(dataset).run({"sql_query": QUERY, "df_name": "orders"}, context).row_count
    seconds = time.perf_counter() - started
    close_workspace(folder)
    print(json.dumps({"rows": rows, "seconds": seconds, "cpu": cpu_seconds() - cpu_before}))


def cpu_seconds():
    return sum(sum(resource.getrusage(whose)[:2]) for whose in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def memory(process):
    total = 0
    with contextlib.suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                total += each.memory_full_info().pss
    return total


def measure(reader, url, home, *, sampling):
    command = [sys.executable, __file__, "--read", reader, url, home]
    with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        before = peak = memory(process)
        process.stdin.write(b"\n")
        process.stdin.flush()
        while sampling and process.poll() is None:
            peak = max(peak, memory(process))
            time.sleep(0.05)
        return json.loads(process.stdout.readline()) | {"mb": (peak - before) / 2**20}


def compare(url, rows, home):
    fill(url, rows)
    readers = ["read_sql", "extract_data"]
    if url.startswith("mysql") and importlib.util.find_spec("connectorx"):
        readers.append("extract_data, no connectorx")
    base = None
    for reader in readers:
        mb = measure(reader, url, home, sampling=True)["mb"]  # Sampling takes CPU, so time has a run of its own.
        run = measure(reader, url, home, sampling=False) | {"mb": mb}
        assert run["rows"] == rows, run
        base = base or run
        cells = (
            f"{run[key]:.{places}f} {unit} ({run[key] / base[key]:.2f})"
            for key, places, unit in (("seconds", 1, "s"), ("cpu", 1, "s CPU"), ("mb", 0, "MB"))
        )
        print(url.partition(":")[0], reader, *cells, sep=" | ", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000, help="at most 1,000,000")
    parser.add_argument("--mysql", help="a server's URL, without a database")
    parser.add_argument("--postgres", help="a server's URL, without a database")
    parser.add_argument("--read", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.read:
        return read(*options.read)
    with tempfile.TemporaryDirectory() as home:
        compare(f"sqlite:///{home}/orders.sqlite", options.rows, home)
        for server in filter(None, (options.mysql, options.postgres)):
            name = f"iquery_benchmark_{uuid.uuid4().hex[:8]}"
            with connect(server).connect() as admin:
                admin.exec_driver_sql(f"CREATE DATABASE {name}")
                try:
                    compare(f"{server}/{name}", options.rows, home)
                finally:
                    admin.exec_driver_sql(f"DROP DATABASE {name}")
    return None


if __name__ == "__main__":
    main()
