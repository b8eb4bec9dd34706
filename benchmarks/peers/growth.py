"""The measures that set iQuery beside itself, as a thread, the store or the data grows."""

import sqlite3
from contextlib import closing

import duckdb

from benchmarks.peers.arena import Cost
from benchmarks.peers.table import Row, ratio_text, time_text
from benchmarks.peers.workload import bulky, question, unseen
from iquery.data.files import load_files
from iquery.settings import load_settings

TURNS, THREADS, ROWS = 200, 1000, 10_000_000
SLOWDOWN, STORE_MB = 1.3, 15
LARGE_ROUNDS = 5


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
    table, file, home = arena.folder / "orders.sqlite", arena.folder / "orders.csv", arena.new_home()
    columns = "i AS id, 'region ' || (i % 12) AS region, 'status ' || (i % 5) AS status, i * 7919 % 1000 AS amount"
    with closing(sqlite3.connect(table)) as connection:
        numbers = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS})"
        connection.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, region TEXT, status TEXT, amount INTEGER)")
        connection.execute(f"INSERT INTO orders {numbers} SELECT {columns} FROM n")
        connection.commit()
    yield _beside_the_bare_query(arena, "a SQLite table", home, table, "sqlite", table)
    duckdb.sql(f"SELECT {columns} FROM range({ROWS}) n(i)").write_csv(str(file))
    loaded = load_files([file], load_settings(home=home), lambda *progress: None)
    yield _beside_the_bare_query(arena, "a CSV file", home, file, "duckdb", loaded.database)


def _beside_the_bare_query(arena, what, home, source, engine, database):
    rounds = []
    with (
        arena.start("iquery", home, db=source, dictionary=None) as big,
        arena.start("iquery") as small,
        arena.start("driver", engine=engine, db=database) as driver,
    ):
        _converse(small, None, 3)
        for number in range(1 + LARGE_ROUNDS):  # The first round profiles the table, and is not counted.
            sql = f"SELECT COUNT(*) AS n, SUM(amount) AS total FROM orders WHERE region = 'region {number}'"
            bare = driver.send(sql)
            asked = question(f"How many orders are there in region {number}, and for how much?", sql)
            rounds.append((big.ask(asked, rows=bare["answer"]), Cost(bare["cpu"], bare["wall"]), small.ask(unseen())))
    ours, bare, warm = map(Cost.median, zip(*rounds[1:], strict=True))
    allowed = Cost(1.5 * bare.cpu + warm.cpu, 1.5 * bare.wall + warm.wall)
    figures = f"{time_text(ours)}; bare query {time_text(bare)}; warm question {time_text(warm)}"
    target = "at most 1.5 bare queries and a warm question"
    return Row(
        f"10M rows in {what}", figures, ratio=ratio_text(ours, allowed), target=target, met=ours.cpu <= allowed.cpu
    )


def _converse(contender, thread, count):
    for _ in range(count):
        contender.ask(unseen(), thread)


def _slowdown(measure, grown, small):
    grown, small = Cost.median(grown), Cost.median(small)
    figures, met = f"{time_text(grown)} against {time_text(small)}", grown.cpu <= SLOWDOWN * small.cpu
    return Row(measure, figures, ratio=ratio_text(grown, small), target=f"at most {SLOWDOWN}", met=met)


def _store_row(measure, home):
    """All of IQUERY_HOME while the process still runs: the write-ahead log and the results' files too."""
    megabytes = sum(path.stat().st_size for path in home.rglob("*") if path.is_file()) / 1e6
    return Row(measure, f"{megabytes:.1f} MB", target=f"at most {STORE_MB} MB", met=megabytes <= STORE_MB)
