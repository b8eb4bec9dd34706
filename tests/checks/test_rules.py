import logging
import re
from contextlib import ExitStack, closing

import pytest
import yaml

from iquery.checks import findings_text
from iquery.data.dataset import open_dataset
from iquery.data.sources.guard import parse_query
from iquery.settings import load_settings
from support import servers
from support.checking import CASES, check, statements_in, write_file

SHOP = statements_in("shop.sql")
ENGINES = ("sqlite", "duckdb", "mariadb", "postgres")
RULE_CASES = [
    pytest.param(engine, kind, case, id=f"{engine}-{kind}-{number}")
    for engine in ENGINES
    for kind, cases in yaml.safe_load((CASES / "rules.yaml").read_text(encoding="utf-8")).items()
    for number, case in enumerate(cases)
    if engine in case.get("only", ENGINES)
]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The shop's catalog on an engine. A profiled one has measured its tables, and the other must probe."""
    folder, opened, places = tmp_path_factory.mktemp("shop"), {}, {}
    with ExitStack() as stack:

        def place(engine):
            if engine in ("sqlite", "duckdb"):
                return write_file(folder / f"shop.{engine}", SHOP)
            scratch = stack.enter_context(getattr(servers, f"scratch_{engine}")())
            scratch.run(*SHOP)
            return scratch.url

        def catalog(engine, profiled=False):
            if engine not in places:
                places[engine] = place(engine)
            if (engine, profiled) not in opened:
                dataset = open_dataset(places[engine], settings=load_settings(home=folder / f"home-{profiled}"))
                opened[engine, profiled] = stack.enter_context(closing(dataset)).primary
                for table in dataset.primary.tables if profiled else []:
                    dataset.primary.profile(table)
            return opened[engine, profiled]

        yield catalog


@pytest.mark.parametrize(("engine", "kind", "case"), RULE_CASES)
def test_rule(shop, caplog, engine, kind, case):
    caplog.set_level(logging.DEBUG, "iquery.checks")
    english, chinese = (
        [finding.message for finding in check(shop(engine, profiled), case["sql"], language) if finding.kind == kind]
        for profiled, language in ((False, "en"), (True, "zh"))
    )
    assert not caplog.text
    if "says" in case and engine not in case.get("silent", ()):
        assert len(english) == len(chinese) == 1
        assert case["says"] in english[0]
        assert chinese[0].endswith("。")
    else:
        assert english == chinese == []


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("column", "mean", "most"), [("charges", 1000, 1500.1), ("reading", 30, 60), ("price", 500, 1200.5)]
)
def test_the_suggested_cast_gives_the_right_figures(shop, engine, column, mean, most):
    (finding,) = check(shop(engine), f"SELECT MAX(a.{column}) FROM account a")
    cast = re.search(r"Use (.*) instead", finding.message)[1]
    corrected = f"SELECT AVG({cast}), MAX({cast}) FROM account a"
    assert list(map(float, shop(engine).source.query(corrected).rows[0])) == pytest.approx([mean, most])
    assert check(shop(engine), corrected) == []


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_the_suggested_division_keeps_the_fraction(shop, engine):
    (finding,) = check(shop(engine), "SELECT 100 * SUM(senior) / (COUNT(*) + 3 + 8) FROM customer")
    corrected = f"SELECT {re.search('Write (.*) instead', finding.message)[1]} FROM customer"
    assert shop(engine).source.query(corrected).rows == [(12.5,)]
    assert check(shop(engine), corrected) == []


def test_sqlite_goes_by_what_is_stored_not_by_what_is_declared(sqlite_catalog):
    catalog = sqlite_catalog(
        [
            "CREATE TABLE t (paid REAL, price DECIMAL(8, 2), tag TEXT COLLATE NOCASE, loose)",
            "INSERT INTO t VALUES (10.5, 5.00, 'Red', 'Up'), ('', 2.00, 'Red', 'Down'), (20, 4.00, 'Blue', 'Up')",
        ]
    )
    findings = check(catalog, "SELECT AVG(paid), SUM(price) / COUNT(*) FROM t WHERE tag = 'red' OR loose = 'up'")
    assert [finding.kind for finding in findings] == ["unknown_value", "text_as_number", "integer_division"]
    assert "t.loose" in findings[0].message


def test_the_dictionary_names_the_value_that_was_meant(sqlite_catalog, tmp_path):
    dictionary = tmp_path / "dictionary.md"
    dictionary.write_text(
        "## customer\n\n| Column Name | Value Explanation |\n| --- | --- |\n| gender | Female (女性), Male (男性) |\n",
        encoding="utf-8",
    )
    findings = check(sqlite_catalog(SHOP, [dictionary]), "SELECT * FROM customer WHERE gender = '男性'")
    assert findings[0].message.endswith("The nearest stored: 'Male'.")


def test_no_stored_value_is_told_when_samples_are_off(sqlite_catalog):
    catalog = sqlite_catalog(SHOP, sample_values=False)
    text = findings_text(check(catalog, "SELECT * FROM customer WHERE gender = 'male' OR country = 'oslo'"))
    assert text.count("unknown_value") == 2
    assert not re.search("Male|Female|Oslo|Norway|city", text)


def test_a_hidden_column_is_neither_searched_nor_named(sqlite_catalog):
    catalog = sqlite_catalog(SHOP, hide=["customer.city"])
    text = findings_text(check(catalog, "SELECT name FROM customer WHERE country = 'oslo' OR city = 'bergen'"))
    assert "customer.country" in text
    assert not re.search("Oslo|Bergen|city", text)


def test_the_shared_tree_is_left_as_it_was(shop):
    for _, _, case in (each.values for each in RULE_CASES if each.values[0] == "sqlite"):
        before = parse_query(case["sql"], "sqlite").copy()
        check(shop("sqlite"), case["sql"])
        tree = parse_query(case["sql"], "sqlite")
        assert tree.sql() == before.sql()
        assert all(node.root() is tree for node in tree.walk())


def test_no_rule_quotes_a_stored_value_when_samples_are_off(sqlite_catalog):
    catalog = sqlite_catalog(SHOP, sample_values=False)
    queries = [
        "SELECT COUNT(*) FROM parcel WHERE due > '2031-01-01'",
        "SELECT COUNT(*) FROM parcel WHERE iso > '02/01/2031' OR details ->> '$.x' = 1",
        "SELECT COUNT(*) FROM customer JOIN line ON item = city",
    ]
    findings = [finding for sql in queries for finding in check(catalog, sql)]
    assert {"empty_range", "date_format", "unknown_json_path", "disjoint_keys"} == {each.kind for each in findings}
    assert not re.search("2024|box|tea|Oslo", findings_text(findings))
