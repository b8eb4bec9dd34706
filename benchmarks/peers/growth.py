"""The measures that set iQuery beside itself, as a thread, the store or the data grows."""

import sqlite3
from contextlib import closing

import duckdb

from benchmarks.peers.arena import Cost
from benchmarks.peers.table import Row, ratio_text, time_text
from benchmarks.peers.workload import bulky, question, unseen
from iquery.data.files import load_files
from iquery.events import no_progress
from iquery.settings import load_settings

TURNS, THREADS, ROWS = 200, 1000, 10_000_000
LARGE_ROUNDS = 5
SHOP = {  # Each table's rows, its columns as expressions of the row's number, and its definition in SQLite.
    "orders": (
        ROWS,
        "i AS id, 'region ' || (i % 12) AS region, i % 1001 AS product_id, i * 7919 % 1000 AS amount",
        "id INTEGER PRIMARY KEY, region TEXT, product_id INTEGER, amount INTEGER",
    ),
    "products": (1001, "i AS id, 'kind ' || (i % 4) AS kind", "id INTEGER PRIMARY KEY, kind TEXT"),
}
LARGE_QUERIES = {
    "a filter": "SELECT COUNT(*) AS n, SUM(amount) AS total FROM orders WHERE region = 'region {}'",
    "a join": "SELECT p.kind, SUM(o.amount) AS total FROM orders o JOIN products p ON p.id = o.product_id "
    "WHERE o.region = 'region {}' GROUP BY p.kind ORDER BY p.kind",
}


def turns(arena):
    """Turns 191 to 210 of one thread, in step with turns 16 to 25 of two others."""
    with arena.start("iquery") as long, arena.start("iquery") as short:
        _converse(long, "long", TURNS - 10)
        late, early = [], []
        for thread in ("first", "second"):
            _converse(short, thread, 15)
            for _ in range(10):
                late.append(long.ask(unseen(), "long"))
                early.append(short.ask(unseen(), thread))
            if thread == "first":
                size = _store_row("store after 200 turns", long.home)
    yield _slowdown("turn 200 against turn 20", late, early)
    yield size


def threads(arena):
    """Both are measured in new processes, on ten threads that they already hold."""
    homes = {count: arena.new_home() for count in (THREADS, 10)}
    for count, home in homes.items():
        with arena.start("iquery", home) as filler:
            for number in range(count):
                filler.ask(unseen(), f"t{number}")
    with arena.start("iquery", homes[THREADS]) as full, arena.start("iquery", homes[10]) as light:
        pairs = [(full.ask(unseen(), f"t{n % 10}"), light.ask(unseen(), f"t{n % 10}")) for n in range(45)]
    yield _slowdown("a store of 1,000 threads against 10", *zip(*pairs[5:], strict=True))


def store(arena):
    with arena.start("iquery") as iquery:
        for _ in range(TURNS):
            iquery.ask(bulky(), "bulky")
        yield _store_row("store after 200 turns of 8 steps of 4 KB", iquery.home)


def large(arena):
    table, files, home = arena.folder / "shop.sqlite", arena.folder / "shop", arena.new_home()
    with closing(sqlite3.connect(table)) as connection:
        for name, (count, columns, definition) in SHOP.items():
            numbers = f"WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < {count - 1})"
            connection.execute(f"CREATE TABLE {name} ({definition})")
            connection.execute(f"INSERT INTO {name} {numbers} SELECT {columns} FROM n")
        connection.commit()
    yield from _beside_the_bare_query(arena, "SQLite", home, table, "sqlite", table)
    files.mkdir()
    for name, (count, columns, _) in SHOP.items():
        duckdb.sql(f"SELECT {columns} FROM range({count}) n(i)").write_csv(str(files / f"{name}.csv"))
    loaded = load_files([files], load_settings(home=home), no_progress)
    yield from _beside_the_bare_query(arena, "CSV", home, files, "duckdb", loaded.database)


def _beside_the_bare_query(arena, kind, home, source, engine, database):
    with (
        arena.start("iquery", home, db=source, dictionary=None) as big,
        arena.start("iquery") as small,
        arena.start("driver", engine=engine, db=database) as driver,
    ):
        _converse(small, None, 3)
        for shape, template in LARGE_QUERIES.items():
            rounds = []
            for number in range(1 + LARGE_ROUNDS):  # The first round profiles the tables, and is not counted.
                bare = driver.send(sql := template.format(number))
                ours = big.ask(question(f"How were the sales of region {number}?", sql), rows=bare["answer"])
                rounds.append((ours, Cost(bare["cpu"], bare["wall"]), small.ask(unseen())))
            ours, bare, warm = map(Cost.median, zip(*rounds[1:], strict=True))
            allowed = Cost(1.5 * bare.cpu + warm.cpu, 1.5 * bare.wall + warm.wall)
            yield Row(
                f"10M rows, {kind}, {shape}",
                f"{time_text(ours)}; bare {time_text(bare)}; the first time {time_text(rounds[0][0])}",
                ratio=ratio_text(ours, allowed),
            )


def _converse(contender, thread, count):
    for _ in range(count):
        contender.ask(unseen(), thread)


def _slowdown(measure, grown, small):
    grown, small = Cost.median(grown), Cost.median(small)
    figures = f"{time_text(grown)} against {time_text(small)}"
    return Row(measure, figures, ratio=ratio_text(grown, small))


def _store_row(measure, home):
    """All of IQUERY_HOME while the process still runs: the write-ahead log and the results' files too."""
    megabytes = sum(path.stat().st_size for path in home.rglob("*") if path.is_file()) / 1e6
    return Row(measure, f"{megabytes:.1f} MB")
