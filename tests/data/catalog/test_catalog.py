import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import duckdb
import pytest
import sqlalchemy

from iquery.data.catalog import profile
from iquery.data.catalog.cache import forget_source
from iquery.data.schema import Join
from iquery.data.sources.location import references
from support.catalogs import numbered, opened, record_queries, run_script, schema_text, sqlite_file
from support.endpoint import call, say, sql
from support.servers import scratch_mariadb

PEOPLE = """
CREATE TABLE People (id INTEGER PRIMARY KEY, city TEXT, paid TEXT, born TEXT, photo BLOB, loose);
INSERT INTO People VALUES (1, 'São Paulo', '9.5', '1990-01-02', x'00', 1), (2, '北京市', ' ', '1985-12-31', NULL, 'a'),
    (3, 'New York', '100', NULL, x'01', 2.5), (4, 'New York', NULL, '2001-05-05', NULL, NULL)
"""
ENDLESS = "CREATE VIEW slow AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT MAX(i) FROM n"


def test_a_small_table_is_measured_whole_in_one_query():
    catalog = opened(sqlite_file(PEOPLE)).primary
    queries = record_queries(catalog)
    measured = catalog.profile(catalog.table("people"))
    city, paid, born, photo = (measured.columns[name] for name in ("city", "paid", "born", "photo"))
    assert (len(queries), measured.row_count, measured.sampled) == (1, 4, False)
    assert (city.values, city.values_complete, city.unique) == (["New York", "São Paulo", "北京市"], True, False)
    assert (paid.numbers_as_text, paid.blanks, paid.nulls, paid.minimum, paid.maximum) == (True, 1, 1, 9.5, 100)
    assert (born.dates_as_text, born.minimum, born.unique) == (True, "1985-12-31", True)
    assert (photo.nulls, photo.values, photo.values_complete) == (2, [], False)


def test_profiles_are_kept_on_disk_until_the_source_changes():
    path = sqlite_file(PEOPLE)
    assert opened(path).primary.known_profile("People") is None
    first = opened(path).primary.profile("People")
    catalog = opened(path).primary
    queries = record_queries(catalog)
    catalog.refresh()
    assert (catalog.known_profile("People"), queries) == (first, [])
    run_script(path, "INSERT INTO People (city) VALUES ('Oslo'); CREATE TABLE pets (name TEXT)")
    catalog.refresh()
    assert "Oslo" in catalog.values("People", "city")[0]
    assert catalog.table("pets")


def test_a_damaged_cache_is_measured_again(home):
    path = sqlite_file(PEOPLE)
    first = opened(path).primary.profile("People")
    (stored,) = home.glob("cache/profiles/*/*.json")
    stored.write_text('{"cut')
    assert opened(path).primary.profile("People") == first


def test_threads_share_one_measurement():
    catalog = opened(sqlite_file(PEOPLE)).primary
    queries = record_queries(catalog)
    with ThreadPoolExecutor(8) as pool:
        assert {measured.row_count for measured in pool.map(catalog.profile, ["People"] * 16)} == {4}
    assert len(queries) == 1


@pytest.fixture
def log(monkeypatch):
    monkeypatch.setattr(profile, "SAMPLE_ROWS", 100)
    rows = numbered("log", "i, CASE WHEN i = 900 THEN 'rare' ELSE 'usual' END, 'day ' || (i / 20)", 1000)
    return sqlite_file(f"CREATE TABLE log (n INTEGER, kind TEXT, day TEXT); {rows}")


def test_a_large_table_is_sampled_but_its_ranges_and_small_sets_are_whole(log):
    dataset = opened(log)
    measured = dataset.primary.profile("log")
    assert (measured.row_count, measured.measured_rows, measured.sampled) == (1000, 100, True)
    text = schema_text(dataset)
    for part in (
        "1000 rows, profile of the first 100",
        "1 to 1000",
        "all values 'usual', 'rare'",
        "sample values 'day",
    ):
        assert part in text


def test_a_huge_table_claims_nothing_beyond_its_sample(log, monkeypatch):
    monkeypatch.setattr(profile, "SCAN_ROWS", 500)
    text = schema_text(opened(log))
    assert "sample range 1 to 100" in text
    assert "sample values 'usual'" in text
    assert "all values" not in text


def test_a_result_that_was_cut_for_its_size_is_a_sample(monkeypatch):
    monkeypatch.setattr("iquery.data.sources.source.MAX_RESULT_CHARS", 10)
    measured = opened(sqlite_file(PEOPLE)).primary.profile("People")
    assert (measured.row_count, measured.sampled) == (4, True)


def test_a_view_that_never_ends_costs_one_time_out():
    path = sqlite_file(f"{PEOPLE}; {ENDLESS}")
    assert "slow (view, no profile)" in schema_text(opened(path, timeout=0.3))
    again = opened(path, timeout=0.3)
    queries = record_queries(again.primary)
    assert "People (4 rows)" in schema_text(again)
    assert queries == []


def test_a_table_that_was_locked_is_measured_next_time(mariadb):
    mariadb.run("CREATE TABLE t (n INT)", "INSERT INTO t VALUES (1)")
    locked, later = opened(mariadb.url, timeout=0.3), opened(mariadb.url)
    table = locked.primary.table("t")
    with closing(mariadb.connect()) as holder:
        holder.cursor().execute("LOCK TABLES t WRITE")
        assert locked.primary.profile(table).measured_rows == 0
    assert later.primary.profile(table).measured_rows == 1
    locked.close()
    later.close()


@pytest.mark.parametrize(
    "change", ["UPDATE {0}.t SET s = 'new'", "ALTER VIEW v AS SELECT REPLACE(s, 'old', 'new') AS s FROM {0}.t"]
)
@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_view_is_measured_anew_when_what_is_under_it_changes(mariadb, change, elsewhere):
    with scratch_mariadb() as other:
        owner = other if elsewhere else mariadb
        owner.run("CREATE TABLE t (s CHAR(3))", "INSERT INTO t VALUES ('old')")
        mariadb.run(f"CREATE VIEW v AS SELECT s FROM {owner.name}.t")
        with closing(opened(mariadb.url)) as dataset, closing(opened(mariadb.url)) as later:
            assert "'old'" in schema_text(dataset)
            mariadb.run(change.format(owner.name))
            dataset.primary.refresh()
            assert [each.primary.values("v", "s") for each in (dataset, later)] == [(["new"], True)] * 2


def test_a_view_of_the_clock_is_measured_anew_and_a_plain_one_is_not():
    views = "CREATE VIEW plain AS SELECT city FROM People; CREATE VIEW recent AS SELECT date('now') AS day"
    path = sqlite_file(f"{PEOPLE}; {views}")
    schema_text(opened(path))
    again = opened(path)
    queries = record_queries(again.primary)
    schema_text(again)
    assert ["FROM recent" in sql for sql in queries] == [True]


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data.replace(b"columns", b"calumns")])
def test_a_damaged_cache_is_rebuilt(home, damage):
    path = sqlite_file(PEOPLE)
    text = schema_text(opened(path))
    (file,) = home.glob("cache/profiles/*/*")
    whole = file.read_bytes()
    file.write_bytes(damage(whole))
    assert (schema_text(opened(path)), file.read_bytes()) == (text, whole)


def test_a_source_is_forgotten_without_being_opened(home, tmp_path):
    (tmp_path / "a.csv").write_text("n\n1\n")
    path, other = sqlite_file(PEOPLE), sqlite_file(PEOPLE)
    schema_text(opened(other))
    kept = set(home.glob("cache/profiles/*/*"))
    with closing(opened([path, "a.csv"])) as dataset:
        schema_text(dataset)
    assert len(list(home.glob("cache/profiles/*"))) == 3
    path.unlink()
    forget_source(home, references([path, "a.csv"]))
    assert set(home.glob("cache/profiles/*/*")) == kept


def test_a_warehouse_that_bills_by_bytes_runs_only_the_query_that_was_asked(new_agent, endpoint):
    sqlalchemy.dialects.registry.register("awsathena", "sqlalchemy.dialects.sqlite.pysqlite", "dialect")
    engine, sent = sqlalchemy.create_engine(f"awsathena:///{sqlite_file(PEOPLE)}"), []
    sqlalchemy.event.listen(engine, "before_cursor_execute", lambda *call: sent.append(call[2]))
    query = "SELECT count(*) FROM People WHERE city = 'new york'"
    endpoint.script(call("search_schema", query="York"), sql(query), say("None."))
    turn = new_agent(db=engine).ask("How many people are in New York?")
    assert [text for text in sent if re.search(r'FROM "?People', text)] == [query]
    assert "IQUERY_PROBE_METERED" in " ".join(turn.notices)
    assert "all values" in schema_text(opened(engine, probe_metered=True))
    assert "sample values" in schema_text(opened(engine, probe_metered=True))  # It may have changed since.


def test_odd_types_on_postgresql(postgres):
    postgres.run(
        "CREATE TYPE mood AS ENUM ('ok', 'sad')",
        "CREATE SCHEMA sales",
        'CREATE TABLE sales."Odd One" ("Mood" mood, j json, a int[], p point, f float8, d date, '
        'n numeric, "order" text)',
        """INSERT INTO sales."Odd One" VALUES ('ok', '{}', '{1}', '(1,1)', 'NaN', 'infinity', 1.50, 'x'),
           ('sad', NULL, NULL, NULL, 2, '2020-01-01', 'NaN', 'y')""",
        """COMMENT ON COLUMN sales."Odd One"."order" IS 'state: 1=new, 2=old'""",
    )
    dataset = opened(postgres.url)
    table = dataset.primary.table("odd one", "SALES")
    measured = dataset.primary.profile(table)
    assert (measured.row_count, measured.columns["j"].nulls, measured.columns["f"].maximum) == (2, 1, 2)
    assert table.column("order").value_labels == {"1": ["new"], "2": ["old"]}
    text = schema_text(dataset)
    assert 'sales."Odd One" (2 rows)' in text
    assert "all values 'ok', 'sad'" in text
    dataset.close()


def test_odd_types_and_a_large_table_on_mariadb(mariadb, monkeypatch):
    monkeypatch.setattr(profile, "SAMPLE_ROWS", 2)
    mariadb.run(
        "SET sql_mode = ''",
        "CREATE TABLE t (`key` ENUM('a','b'), d DATE, b BIT(1), u BIGINT UNSIGNED, l VARCHAR(9) CHARSET latin1, t TIME)"
        " COMMENT '订单表'",
        "INSERT INTO t VALUES ('a', '0000-00-00', 1, 18446744073709551615, 'x', '99:00'), "
        "('a', '2020-01-01', 0, 1, 'x', NULL), ('b', NULL, 0, 2, 'é', NULL)",
    )
    dataset = opened(mariadb.url)
    text = schema_text(dataset)
    assert "`key` enum: all values 'a', 'b'" in text
    assert "1 to 18446744073709551615" in text
    assert dataset.primary.table("t").synonyms == ["订单"]
    dataset.close()


def test_odd_types_on_duckdb():
    with duckdb.connect("odd.duckdb") as connection:
        connection.execute(
            "CREATE TABLE t AS SELECT {'a': 1} s, [1] l, uuid() u, now() z, 2::HUGEINT h, INTERVAL 1 DAY i, 'x' x"
        )
    measured = opened("odd.duckdb").primary.profile("t")
    assert (measured.row_count, measured.columns["h"].maximum, measured.columns["x"].values) == (1, 2, ["x"])


@pytest.mark.parametrize(
    ("text", "value", "score"),
    [
        ("new york", "New York", 100),
        ("NewYork", "New York", 95),
        ("New Yrok", "New York", 87.5),
        ("北京", "北京市", 86.7),
        ("sao paulo", "São Paulo", 95),
    ],
)
def test_the_stored_spelling_is_found(text, value, score):
    (match,) = opened(sqlite_file(PEOPLE)).primary.find_values(text)
    assert (match.table, match.column, match.value, match.score) == ("People", "city", value, score)


def test_a_value_beyond_the_kept_ones_is_asked_of_the_engine():
    rows = numbered("t", "CASE WHEN i = 6000 THEN 'O''Neil 100%' ELSE 'name ' || i END", 6000)
    catalog = opened(sqlite_file(f"CREATE TABLE t (name TEXT); {rows}")).primary
    values, complete = catalog.values("t", "name")
    assert (len(values), complete) == (5000, False)
    assert [match.value for match in catalog.find_values("o'neil 100%")] == ["O'Neil 100%"]
    assert catalog.find_values("Zanzibar") == []


def test_joins_are_inferred_from_names_and_held_against_rows():
    catalog = opened(
        sqlite_file("""
        CREATE TABLE customers (id INTEGER, name TEXT); INSERT INTO customers VALUES (1, 'a'), (2, 'b');
        CREATE TABLE stores (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO stores VALUES (1, 'a');
        CREATE TABLE 商品 (商品编号 TEXT); INSERT INTO 商品 VALUES ('p'), ('q');
        CREATE TABLE visits (visit_id INTEGER); INSERT INTO visits VALUES (1), (1);
        CREATE TABLE orders (id INTEGER, CustomerID INTEGER, store_id INTEGER, 商品编号 TEXT, visit_id INTEGER);
        INSERT INTO orders VALUES (1, 1, 77, 'p', 1), (2, 1, 78, 'p', 1)
        """)
    ).primary
    to_customers = Join("orders", ("CustomerID",), "customers", ("id",), inferred=True)
    assert catalog.joins() == [to_customers, Join("orders", ("商品编号",), "商品", ("商品编号",), inferred=True)]
    assert catalog.joins("customers") == [to_customers]


def test_a_link_tables_own_key_refers_to_nothing():
    catalog = opened(
        sqlite_file("""
        CREATE TABLE item (item_id INTEGER PRIMARY KEY); INSERT INTO item VALUES (1), (2);
        CREATE TABLE cart_item (cart_item_id INTEGER PRIMARY KEY, item_id INTEGER);
        INSERT INTO cart_item VALUES (1, 2), (2, 2)
        """)
    ).primary
    assert catalog.joins() == [Join("cart_item", ("item_id",), "item", ("item_id",), inferred=True)]


def test_link_tables_refer_to_the_table_that_they_are_named_after():
    tables = ("topic (tid, name)", "topic_book (tid, bid)", "topic_film (tid, fid)")
    script = "".join(f"CREATE TABLE {table}; INSERT INTO {table.split()[0]} VALUES (1, 5);" for table in tables)
    assert [join.target for join in opened(sqlite_file(script)).primary.joins()] == ["topic", "topic"]


def test_tables_that_share_a_key_join_one_of_them():
    script = "".join(f"CREATE TABLE {name} (userID TEXT); INSERT INTO {name} VALUES ('a'), ('b');" for name in "abc")
    assert [(join.table, join.target) for join in opened(sqlite_file(script)).primary.joins()] == [
        ("b", "a"),
        ("c", "a"),
    ]


@pytest.mark.parametrize(
    ("parent", "child", "reference"),
    [
        ("customer (c_custkey, c_name, c_city)", "orders (o_orderkey, o_custkey, o_total)", "o_custkey"),
        ("tbclient (tbcliid, tbcliname, tbclicity)", "tbsale (tbsalid, tbsaltbcliid, tbsalsum)", "tbsaltbcliid"),
        ("users (id, name, city)", "mails (id, sender_user_id, size)", "sender_user_id"),
        ("topic (tid, name, city)", "book_topic (bid, tid, weight)", "tid"),
        ("dim_product (product_key, name, city)", "fact_sales (day, product_key, sum)", "product_key"),
    ],
)
def test_naming_habits(parent, child, reference):
    target, table = parent.split()[0], child.split()[0]
    rows = f"INSERT INTO {target} VALUES (1, 'a', 'x'), (2, 'b', 'x'); INSERT INTO {table} VALUES (7, 1, 0), (8, 2, 0)"
    (join,) = opened(sqlite_file(f"CREATE TABLE {parent}; CREATE TABLE {child}; {rows}")).primary.joins()
    assert (join.table, join.columns, join.target) == (table, (reference,), target)
