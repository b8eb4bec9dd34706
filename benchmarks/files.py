"""Time and peak memory of loading large files: `python benchmarks/files.py [ROWS]`.

Each load runs in a process of its own, and its sum and row count are held against what was written. The clean CSV file
is also read by DuckDB's own `read_csv` into a table of a database file.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ORDERS = """
SELECT range AS id, 'customer ' || hash(range) % 100000 AS customer,
       ['north', 'south', 'east', 'west'][range % 4 + 1] AS region, lpad((range % 99999)::VARCHAR, 5, '0') AS zip,
       DATE '2020-01-01' + (range % 1500)::INTEGER AS day, range % 20 AS quantity,
       ((hash(range) % 1000000) / 100)::DECIMAL(18, 2) AS amount, (range % 1000) / 7 AS score
FROM range({rows})
"""
EUROPEAN = """
SELECT * REPLACE (strftime(day, '%d.%m.%Y') AS day,
                  translate(format('{{:,.2f}}', amount), ',.', '.,') || ' €' AS amount,
                  replace(score::VARCHAR, '.', ',') AS score)
FROM ({orders})
"""


def write(folder: Path, rows: int) -> None:
    import duckdb

    connection = duckdb.connect(config={"memory_limit": "1GB"})
    connection.execute("SET enable_progress_bar = false")
    orders = ORDERS.format(rows=rows)
    connection.execute(f"COPY ({orders}) TO '{folder}/clean.csv'")
    connection.execute(f"COPY ({orders}) TO '{folder}/clean.parquet'")
    connection.execute(f"COPY ({EUROPEAN.format(orders=orders)}) TO '{folder}/untidy.csv' (DELIMITER ';')")
    with (folder / "untidy.csv").open("a") as file:
        file.write("\nSource: generated\n")
    cells = [["7", "1.25", "word", "2024-01-05"][column % 4] for column in range(1000)]
    header = ["amount" if column == 1 else f"column {column}" for column in range(1000)]
    (folder / "wide.csv").write_text("".join(",".join(row) + "\n" for row in (header, cells, cells, cells)))
    print(json.dumps(str(connection.execute(f"SELECT count(*), sum(amount) FROM ({orders})").fetchall())))


def measure(path: Path) -> None:
    from iquery.data.files import load_files
    from iquery.settings import load_settings

    settings = load_settings(home=path.parent / "home")
    wall, cpu = time.perf_counter(), time.process_time()
    loaded = load_files([path], settings)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    again = time.process_time()
    load_files([path], settings)
    again = time.process_time() - again

    import duckdb

    connection = duckdb.connect(loaded.database, read_only=True)
    totals = str(connection.execute(f"SELECT count(*), sum(amount) FROM {path.stem}").fetchall())
    print(json.dumps([totals, cpu, f"{wall:.1f} s | {cpu:.1f} s | {peak:.0f} MB | {again * 1000:.1f} ms"]))


def measure_duckdb(path: Path) -> None:
    cpu = time.process_time()
    import duckdb

    with duckdb.connect(path.with_suffix(".duckdb")) as connection:
        connection.execute(f"SET enable_progress_bar = false; CREATE TABLE clean AS FROM read_csv('{path}')")
    print(time.process_time() - cpu)


def child(*arguments: object) -> str:
    command = [sys.executable, __file__, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def main(rows: int) -> None:
    print(f"{rows:,} rows by 8 columns\n\n| file | size | wall | CPU | peak memory | cached |\n{'| --- ' * 6}|")
    with tempfile.TemporaryDirectory() as folder:
        expected = json.loads(child("write", folder, rows))
        seconds = {}
        for name in ("clean.parquet", "clean.csv", "untidy.csv", "wide.csv"):
            path = Path(folder, name)
            totals, seconds[name], figures = json.loads(child("measure", path))
            if totals != ("[(3, Decimal('3.75'))]" if name == "wide.csv" else expected):
                sys.exit(f"{name} was misread: its count and sum are {totals}")
            print(f"| {name} | {path.stat().st_size / 2**20:.0f} MB | {figures} |", flush=True)
        own = float(child("duckdb", Path(folder, "clean.csv")))
        print(f"\nwide.csv has 3 rows by 1,000 columns. DuckDB alone reads clean.csv in {own:.1f} s of CPU,", end=" ")
        print(f"so iQuery takes {seconds['clean.csv'] / own:.2f} times as long.")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["write", folder, rows]:
            write(Path(folder), int(rows))
        case ["measure", path]:
            measure(Path(path))
        case ["duckdb", path]:
            measure_duckdb(Path(path))
        case arguments:
            main(int(arguments[0]) if arguments else 2_000_000)
