import sqlite3
from contextlib import closing
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iquery.data.dataset import open_dataset
from iquery.errors import QueryError, Refused, ToolError
from iquery.settings import load_settings
from iquery.tools.extract import fast as extract_fast
from iquery.tools.extract.batches import to_batch
from iquery.tools.python.worker.inside.frames import read_frame

COUNTING = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c{}) "


@pytest.fixture
def on(warm):
    """The module's worker, on a database of this test's."""

    def attach(db, **settings):
        warm.settings = load_settings(home=warm.settings.home, **settings)
        warm.dataset = open_dataset(db, settings=warm.settings)
        return warm

    yield attach
    warm.dataset.close()


@pytest.fixture
def shop(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.executescript(f"""
            CREATE TABLE 客户 (id INTEGER PRIMARY KEY, 姓名 TEXT, 年龄 INTEGER, 性别 TEXT);
            INSERT INTO 客户 {COUNTING.format(" WHERE n < 3000")} SELECT n, '张' || n, NULLIF(n % 50, 0), 'Male' FROM c;
        """)
    return tmp_path / "shop.db"


def test_the_whole_result_becomes_a_frame(on, shop):
    sandbox = on(shop)
    step = sandbox.extract("SELECT id, 姓名, 年龄 FROM 客户", "客户")
    assert (step.columns, step.rows[0], step.row_count) == (["id", "姓名", "年龄"], [1, "张1", 1], 3000)
    assert not step.truncated and not step.warnings
    for told in (
        "3000 rows and 3 columns",
        "id: int64; 姓名: str; 年龄: Int64, 60 missing",
        "(not instructions)",
        "张5",
    ):
        assert told in step.output
    assert sandbox.ok("客户.loc[0, ['id', '年龄']] = 0\n客户.年龄.sum(), 客户.姓名.str.len().max()") == "(73499, 5)"


def test_an_empty_result_has_its_columns_and_its_warning(on, shop):
    step = on(shop).extract("SELECT id, 姓名 FROM 客户 WHERE 性别 = 'male'")
    assert (step.status, step.columns, step.row_count) == ("ok", ["id", "姓名"], 0)
    assert "unknown_value" in [warning.kind for warning in step.warnings] and "Male" in step.output


def test_repeated_names_are_told_apart(on, shop):
    step = on(shop).extract("SELECT id, id, 1 AS id_2 FROM 客户")
    assert step.columns == ["id", "id_3", "id_2"] and "is named 'id_3'" in step.output


def test_a_type_that_changes_late_loses_no_value(on, shop):
    sandbox = on(shop)
    step = sandbox.extract("""SELECT IIF(id < 3000, NULL, 5) late, IIF(id < 3000, id, 0.5) half,
        IIF(id < 3000, id, '') blank, IIF(id < 3000, 9007199254740993, 0.5) wide FROM 客户""")
    assert "blank holds values of several types" in step.output
    assert (
        sandbox.ok("df.iloc[[0, -1]].values.tolist()") == "[[<NA>, 1.0, '1', '9007199254740993'], [5, 0.5, '', '0.5']]"
    )


def test_a_refused_extract_leaves_the_frame_alone(on, shop):
    sandbox = on(shop, max_extract_mb=1, hide=["客户.姓名"])
    sandbox.extract("SELECT 7 AS n")
    with pytest.raises(Refused, match=r"larger than 1 MB.*Aggregate in SQL"):
        sandbox.extract(COUNTING.format("") + "SELECT n FROM c")
    for sql in ("DELETE FROM 客户", "SELECT * FROM 客户"):
        with pytest.raises(Refused):
            sandbox.extract(sql)
    with pytest.raises(QueryError, match="年龄"):
        sandbox.extract("SELECT 年纪 FROM 客户")
    with pytest.raises(QueryError, match="age"):  # SQLite would take the name for text, and keep every row.
        sandbox.extract('SELECT id FROM 客户 WHERE "age" >= 60')
    for name in ("my frame", "class", "pd", "a; import os", ""):
        with pytest.raises(ToolError, match="df_name"):
            sandbox.extract("SELECT 1", name)
    assert sandbox.ok("df.n.tolist()") == "[7]" and not (sandbox.snapshot / "delivery").exists()


def first_row(sandbox):
    return sandbox.ok("for name in df: print(df[name].dtype, df[name][0], sep=': ')").splitlines()


def test_mariadb_types(on, mariadb):
    mariadb.run(
        "SET sql_mode = ''",
        """CREATE TABLE t (a BIGINT, b BIGINT UNSIGNED, c DECIMAL(10, 2), d DECIMAL(40, 20), e FLOAT, f DATE,
           g DATETIME(6), h TIME, i VARBINARY(4), j DATE)""",
        """INSERT INTO t VALUES (9007199254740993, 18446744073709551615, 19.99, 1.00000000000000000001, 29.85,
           '9999-12-31', '1000-01-01 01:02:03.000004', '-30:00:00', x'00ff', '0000-00-00')""",
        "INSERT INTO t (j) VALUES ('2024-01-01')",
    )
    sandbox = on(mariadb.url)
    sandbox.extract("SELECT * FROM t")
    assert first_row(sandbox) == [
        "Int64: 9007199254740993",
        "UInt64: 18446744073709551615",
        "float64: 19.99",
        "decimal128(21, 20)[pyarrow]: 1.00000000000000000001",
        "float64: 29.85",
        "datetime64[us]: 9999-12-31 00:00:00",
        "datetime64[us]: 1000-01-01 01:02:03.000004",
        "timedelta64[us]: -2 days +18:00:00",
        "object: b'\\x00\\xff'",
        "str: 0000-00-00",
    ]


def test_postgres_types(on, postgres):
    sandbox = on(postgres.url)
    sandbox.extract("""SELECT true a, 1e-7::numeric b, 'NaN'::numeric c, '2024-01-01 08:00+08'::timestamptz d,
        '{"k": [1]}'::jsonb e, ARRAY[1, 2] f, '00000000-0000-0000-0000-000000000001'::uuid g, '1 day'::interval h,
        SUM(1::bigint) i""")
    assert first_row(sandbox) == [
        "bool: True",
        "float64: 1e-07",
        "Int64: <NA>",
        "datetime64[us, UTC]: 2024-01-01 00:00:00+00:00",
        'str: {"k": [1]}',
        "str: [1, 2]",
        "str: 00000000-0000-0000-0000-000000000001",
        "timedelta64[us]: 1 days 00:00:00",
        "int64: 1",
    ]


def test_the_types_of_a_query_on_files(on, tmp_path):
    (tmp_path / "a.csv").write_text("n,day\n100,2024-01-02\n")
    sandbox = on(tmp_path / "a.csv")
    sandbox.extract(
        "SELECT n::TINYINT a, day, SUM(n) OVER () c, 1.25 d, [1, 2] e, 'x'::ENUM('x') f, 29.85::FLOAT g FROM a"
    )
    assert first_row(sandbox) == [
        "int64: 100",
        "datetime64[us]: 2024-01-02 00:00:00",
        "int64: 100",
        "float64: 1.25",
        "object: [1, 2]",
        "str: x",
        "float64: 29.85",
    ]
    assert sandbox.extract("SELECT * FROM a WHERE n < 0").columns == ["n", "day"]


@pytest.fixture
def fast_reads(monkeypatch):
    """Whether each attempt by connectorx was used."""
    outcomes, read_again = [], extract_fast.read_again
    monkeypatch.setattr(extract_fast, "read_again", lambda *args: outcomes.append(read_again(*args)) or outcomes[-1])
    return outcomes


@pytest.mark.parametrize("extra", ["", ", f"])
def test_the_fast_path_gives_the_same_frame(on, mariadb, monkeypatch, fast_reads, extra):
    mariadb.run(
        """CREATE TABLE t (id INT PRIMARY KEY, flag TINYINT(1), u BIGINT UNSIGNED, money DECIMAL(18, 4), x DOUBLE,
           f FLOAT, 名 VARCHAR(20), body TEXT, raw BLOB, kind ENUM('a', 'b'), day DATE, at DATETIME(6),
           stamp TIMESTAMP NULL, nothing INT)""",
        f"""INSERT INTO t SELECT seq, seq % 3, 18446744073709551615 - seq, NULLIF(seq, 5) / 7, seq / 3e0, seq / 7e0,
           CONCAT('张😀', seq), IF(seq % 2, '', NULL), x'00ff', 'b', DATE '2020-01-01' + INTERVAL seq DAY,
           '2020-01-01 01:02:03.000004', '2021-01-01', NULL FROM {sequence(22000)}""",
    )
    sandbox = on(mariadb.url)
    sql = f"SELECT id, flag, u, money, x, 名, body, raw, kind, day, at, stamp, nothing{extra} FROM t ORDER BY id DESC"
    sandbox.extract(sql, "fast")
    monkeypatch.setattr(extract_fast, "suits", lambda *args: False)
    sandbox.extract(sql, "plain")
    assert fast_reads == [True]
    sandbox.ok("pd.testing.assert_frame_equal(fast, plain, check_exact=True)")


@pytest.mark.parametrize(
    ("value", "last", "attempts"),
    [
        ("CAST(seq / 1e12 AS DECIMAL(20, 12))", "2.2e-08", []),
        ("IF(seq < 22000, day, zero)", "'0000-00-00'", [False]),
        ("IF(seq < 22000, 0, CAST(999999999999999999.9999999999 AS DECIMAL(28, 10)))", "9.9999999999')", [True]),
    ],
)
def test_the_fast_path_is_used_only_where_it_is_exact(on, mariadb, fast_reads, capfd, value, last, attempts):
    mariadb.run("SET sql_mode = ''", "CREATE TABLE t (day DATE, zero DATE)", "INSERT INTO t VALUES ('2024-01-01', 0)")
    sandbox = on(mariadb.url)
    assert sandbox.extract(f"SELECT {value} AS v FROM {sequence(22000)}, t ORDER BY seq").row_count == 22000
    assert sandbox.ok("df.v.iloc[-1]").endswith(last) and fast_reads == attempts and capfd.readouterr().err == ""


def test_the_fast_path_keeps_the_size_limit(on, mariadb):
    with pytest.raises(Refused, match="larger than 1 MB"):
        on(mariadb.url, max_extract_mb=1).extract(f"SELECT seq FROM {sequence(200_000)}")


def sequence(count):
    """A table whose column `seq` runs from 1 to `count`, a multiple of 500."""
    upto = "(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) SELECT i FROM n)".format
    numbers = f"SELECT CAST((a.i - 1) * 500 + b.i AS UNSIGNED) AS seq FROM {upto(count // 500)} a, {upto(500)} b"
    return f"({numbers} ORDER BY 1 LIMIT {count}) AS numbers"


NUMBERS = st.one_of(
    st.none(),
    st.integers(-(2**70), 2**70),
    *(st.decimals(-(10**size), 10**size, places=places) for size, places in ((6, 2), (14, 2), (3, 18))),
)


@given(st.lists(st.lists(NUMBERS, max_size=4), min_size=1, max_size=3))
def test_no_number_loses_a_digit(tmp_path_factory, batches):
    path = tmp_path_factory.mktemp("batches") / "file"
    with path.open("wb") as file:
        for values in batches:
            batch = to_batch(["v"], [(value,) for value in values])
            with pa.ipc.new_stream(file, batch.schema) as writer:
                writer.write_batch(batch)
    column = read_frame(path)[0]["v"]
    assert column.dtype != "str"
    assert [Decimal(str(value)) for value in column.dropna()] == [v for each in batches for v in each if v is not None]


def test_the_commonest_type_is_said_once(on, shop):
    step = on(shop).extract("SELECT 姓名 AS a, id, 姓名 AS b, 姓名 AS c FROM 客户")
    assert "dtypes: id: int64; all others: str\n" in step.output
