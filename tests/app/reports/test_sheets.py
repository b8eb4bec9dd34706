import csv
import datetime as dt
import sqlite3
from contextlib import closing
from decimal import Decimal

import duckdb
import openpyxl
import pytest

from iquery.app.reports import export_thread, sheets
from iquery.app.reports.options import ExportOptions
from iquery.data.dataset import open_dataset
from iquery.errors import QueryError, Refused, UsageError
from iquery.records import Step
from iquery.tools.sql.tool import run_query
from support.endpoint import call, python, say
from support.threads import query_step, thread, turn

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "{=1+1}", "<r><t>x</t></r>", "mailto:a@b"]


def read(path):
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))
    return [list(row) for row in openpyxl.load_workbook(path).active.values]


@pytest.fixture
def export(tmp_path, settings):
    def write(name, *steps, dataset=None, **more):
        conversation = thread(*(turn("Q", "A", step) for step in steps))
        opener = (lambda: dataset) if dataset else pytest.fail
        options = ExportOptions(**more)
        return export_thread(conversation, tmp_path / "out" / name, options, dataset=opener, settings=settings)

    return write


@pytest.fixture
def numbers(tmp_path, settings):
    with closing(sqlite3.connect(tmp_path / "n.db")) as db, db:
        db.execute("CREATE TABLE numbers (n INTEGER)")
        db.executemany("INSERT INTO numbers VALUES (?)", [(n,) for n in range(12_000)])
    with closing(open_dataset(tmp_path / "n.db", settings=settings)) as dataset:
        yield dataset


@pytest.mark.parametrize("name", ["r.csv", "r.xlsx"])
def test_a_sheet_holds_the_whole_result_and_not_the_preview(export, numbers, settings, name):
    step = run_query(numbers.primary, "SELECT n FROM numbers", settings)
    assert step.truncated
    header, *rows = read(export(name, step, dataset=numbers))
    assert header == ["n"]
    assert [int(n) for (n,) in rows] == list(range(12_000))


def test_a_long_value_is_exported_whole(export, numbers, settings):
    step = run_query(numbers.primary, "SELECT hex(zeroblob(15000)) AS long", settings)
    assert read(export("r.csv", step, dataset=numbers))[1] == ["0" * 30_000]


def test_the_last_table_is_the_default_and_steps_count_across_turns(export):
    steps = query_step("A", ["a"], [[1]]), query_step("B", ["b"], []), Step("python_inter", {"py_code": "x = 1"})
    assert read(export("r.csv", *steps)) == [["b"]]
    assert read(export("r.csv", *steps, step=1)) == [["a"], ["1"]]


def test_values_keep_every_digit(export, tmp_path, settings):
    duckdb.connect(tmp_path / "d.duckdb").close()
    sql = "SELECT 1234567890123456.789::DECIMAL(30,3), 0.10::DECIMAL(4,2), 9007199254740993, '007', DATE '2024-02-29'"
    step = query_step(sql, list("abcde"), [], truncated=True, row_count=None)
    with closing(open_dataset(tmp_path / "d.duckdb", settings=settings)) as dataset:
        text, sheet = (read(export(name, step, dataset=dataset))[1] for name in ("r.csv", "r.xlsx"))
    assert text == ["1234567890123456.789", "0.10", "9007199254740993", "007", "2024-02-29"]
    assert sheet == ["1234567890123456.789", 0.1, "9007199254740993", "007", dt.datetime(2024, 2, 29)]


def test_no_text_becomes_a_formula_in_excel(export):
    sheet = openpyxl.load_workbook(export("r.xlsx", query_step("Q", FORMULAS, [FORMULAS]))).active
    for row in sheet.rows:
        assert [(cell.value, cell.data_type, cell.hyperlink) for cell in row] == [(f, "s", None) for f in FORMULAS]


def test_no_text_becomes_a_formula_in_csv_and_negative_numbers_stay_numbers(export):
    formulas, others = FORMULAS[:6], [-5, "-5.5", Decimal("-1.50"), None, "a\n=1", "北京"]
    path = export("r.csv", query_step("Q", formulas, [formulas, others]))
    quoted = [f"'{formula}" for formula in formulas]
    assert read(path) == [quoted, quoted, ["-5", "-5.5", "-1.50", "", "a\n=1", "北京"]]
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert export("r.csv", query_step("Q", ["a"], [[1]])).read_bytes() == b"a\r\n1\r\n"


def test_a_result_known_to_be_past_excels_limit_is_refused_without_a_query(export):
    with pytest.raises(Refused, match=r"1,048,575 rows.*\.csv"):
        export("r.xlsx", query_step("Q", ["n"], [[1]], row_count=1_048_576))


@pytest.mark.parametrize(
    ("name", "sql", "error"),
    [
        ("r.xlsx", "SELECT n FROM numbers", Refused),
        ("r.xlsx", "SELECT hex(zeroblob(20000))", Refused),
        ("r.csv", "SELECT CASE WHEN n < 11000 THEN n ELSE json('{' || n) END FROM numbers", QueryError),
    ],
)
def test_an_export_that_fails_part_way_leaves_the_good_file(export, numbers, monkeypatch, name, sql, error):
    monkeypatch.setattr(sheets, "EXCEL_ROWS", 100)
    good = export(name, query_step("Q", ["n"], [[1]]))
    before = good.read_bytes()
    with pytest.raises(error):
        export(name, query_step(sql, ["n"], [], truncated=True, row_count=None), dataset=numbers)
    assert good.read_bytes() == before
    assert list(good.parent.iterdir()) == [good]


def test_a_cut_python_result_says_what_to_do_instead(export):
    step = Step("python_inter", {"py_code": "df"}, columns=["n"], rows=[[1]], row_count=5000, truncated=True)
    with pytest.raises(UsageError, match=r"\.ipynb"):
        export("r.csv", step)


def change(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


@pytest.mark.parametrize(
    ("sql", "since"),
    [
        ("SELECT n FROM numbers", "UPDATE numbers SET n = -1 WHERE n = 999"),
        ("SELECT n % 2 FROM numbers", "DELETE FROM numbers WHERE n % 2 AND n > 900"),
        ("SELECT n FROM numbers", "DELETE FROM numbers WHERE n >= 1000"),
        ("SELECT hex(zeroblob(15000)) FROM numbers WHERE n < 2", "INSERT INTO numbers VALUES (1)"),
    ],
)
def test_a_result_that_has_changed_since_its_answer_is_refused(export, numbers, settings, tmp_path, sql, since):
    step = run_query(numbers.primary, sql, settings)
    change(tmp_path / "n.db", since)
    with pytest.raises(Refused, match="changed since the answer"):
        export("r.csv", step, dataset=numbers)
    assert not any((tmp_path / "out").iterdir())


def test_rows_that_were_never_fetched_come_with_a_statement(export, numbers, settings, tmp_path, caplog):
    step = run_query(numbers.primary, "SELECT n, n / 7.0, date('2024-01-01'), x'00', NULL FROM numbers", settings)
    change(tmp_path / "n.db", "DELETE FROM numbers WHERE n >= 2000")
    assert len(read(export("r.csv", step, dataset=numbers))) == 2001
    assert "1,000 rows that it holds are unchanged among the 2,000" in caplog.text


def test_an_extract_is_exported_as_it_was_fetched(endpoint, new_agent, numbers, tmp_path):
    extract = call("extract_data", sql_query="SELECT n FROM numbers", df_name="df")
    endpoint.script(extract, python("df['n'] = 0"), say("Done."))
    agent = new_agent(db=tmp_path / "n.db")
    agent.ask("Load them")
    change(tmp_path / "n.db", "DELETE FROM numbers")
    assert read(agent.export("r.csv"))[1:] == [[str(n)] for n in range(12_000)]


def test_excel_keeps_long_numbers_of_any_type_and_spells_out_a_lone_surrogate(export):
    values = [1234567890123456, 1234567890123456.0, Decimal(1234567890123450), 12345678901234.56, 1 / 4, "a\ud800"]
    header, row = read(export("r.xlsx", query_step("Q", [*"abcde", "\udc00"], [values])))
    assert row == ["1234567890123456", "1234567890123456", "1234567890123450", "12345678901234.56", 0.25, r"a\ud800"]
    assert header[-1] == r"\udc00"


@pytest.mark.parametrize(
    ("server", "sql"),
    [
        ("mariadb", "SELECT seq, seq / 3, 1e0 / seq, SEC_TO_TIME(seq), FROM_UNIXTIME(seq), x'00ff' FROM seq_1_to_1200"),
        (
            "postgres",
            "SELECT n / 3.0, 'NaN'::float, to_timestamp(n), n * interval '1 day', md5(n::text)::uuid, ARRAY[n, NULL], "
            "jsonb_build_object('a', n / 7.0) FROM generate_series(1, 1200) AS n",
        ),
    ],
)
def test_an_unchanged_result_passes_the_check_whatever_its_types(request, endpoint, new_agent, server, sql):
    scratch = request.getfixturevalue(server)
    scratch.run("CREATE TABLE one (n INTEGER)")
    endpoint.script(call("sql_inter", sql_query=sql), say("Here they are."))
    agent = new_agent(db=scratch.url)
    assert agent.ask("List them").steps[0].truncated
    assert len(read(agent.export("r.xlsx"))) == 1201
