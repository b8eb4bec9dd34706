"""What the checks ask of the data, and what they say when it does not answer."""

from dataclasses import replace

import pytest

from iquery.checks import check_query, rules
from iquery.checks.sql import probes, scopes
from iquery.errors import QueryTimeout
from iquery.tools.sql.tool import run_query
from support.checking import check, kinds, statements_in, write_file

SHOP = statements_in("shop.sql")
MANY = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i <= {probes.SAMPLE_ROWS}) "
ENDLESS = "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT id, CHAR(97 + id % 1) tag FROM n"


def probes_of(catalog, sql, monkeypatch, seconds=0.0, error=None):
    """The findings, and each probe's time limit by its text, had the query taken so long."""
    step, asked, query = replace(run_query(catalog, sql, catalog.settings), seconds=seconds), {}, catalog.source.query

    def spy(sql, **limits):
        asked[sql] = limits["timeout"]
        if error:
            raise error
        return query(sql, **limits)

    with monkeypatch.context() as patch:
        patch.setattr(catalog.source, "query", spy)
        return check_query(catalog, step), asked


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT COUNT(*) FROM customer WHERE senior = 1 AND id > 0",
        "SELECT c.id, COUNT(*) FROM invoice i JOIN customer c ON c.id = i.customer_id GROUP BY c.id",
        "SELECT id, COUNT(*) FROM parcel WHERE fee <> 10 GROUP BY id",
        "WITH dear AS (SELECT id FROM parcel WHERE fee > 20) SELECT COUNT(*) FROM dear",
    ],
)
def test_keys_and_the_result_settle_a_plain_query_without_reading_a_table_whole(sqlite_catalog, monkeypatch, sql):
    findings, asked = probes_of(sqlite_catalog(SHOP), sql, monkeypatch, seconds=600)
    assert findings == []
    assert all(") first_rows" in probe for probe in asked)


def test_faults_that_start_past_the_first_rows_are_found(sqlite_catalog):
    catalog = sqlite_catalog(
        [
            "CREATE TABLE t (id INTEGER, tag TEXT, price TEXT)",
            f"{MANY} INSERT INTO t SELECT i, 'Early', 10 + i % 80 FROM n",
            "INSERT INTO t VALUES (0, 'Late', ''), (-1, NULL, '100'), (-1, 'Late', '20')",
        ]
    )
    assert kinds(check(catalog, "SELECT COUNT(*) FROM t WHERE tag IN ('Early', 'Late')")) == []
    assert "stored: 'Late'" in check(catalog, "SELECT COUNT(*) FROM t WHERE tag = 'late'")[0].message
    assert "1 are blank" in check(catalog, "SELECT AVG(price) FROM t")[0].message
    assert kinds(check(catalog, "SELECT MAX(price) FROM t")) == ["text_as_number"]
    assert kinds(check(catalog, "SELECT COUNT(*) FROM t WHERE tag <> 'Late'")) == ["nulls_dropped"]
    assert kinds(check(catalog, "SELECT SUM(a.id) FROM t a JOIN t b ON a.id = b.id")) == ["fan_out"]


def test_a_risk_that_cannot_be_settled_is_owned_up_to(sqlite_catalog, monkeypatch):
    sql = "SELECT SUM(months) FROM account JOIN ticket USING (customer_id) WHERE churn IN ('no', 'No')"
    findings, _ = probes_of(sqlite_catalog(SHOP), sql, monkeypatch, error=QueryTimeout("too slow"))
    assert set(kinds(findings)) == {"unchecked"}
    assert "whether the join of account, ticket repeats rows: the check ran out of time" in findings[-1].message


@pytest.mark.parametrize(("seconds", "timeout", "allowed"), [(0, 60, 30), (15, 60, 45), (15, 20, 20)])
def test_time_grows_with_the_query_up_to_the_time_out(sqlite_catalog, monkeypatch, seconds, timeout, allowed):
    sql = "SELECT COUNT(*) FROM customer WHERE city = 'Rome'"
    _, asked = probes_of(sqlite_catalog(SHOP, timeout=timeout), sql, monkeypatch, seconds)
    assert max(asked.values()) == pytest.approx(allowed, rel=0.1)


def test_the_time_out_stops_a_probe_that_would_never_end(sqlite_catalog):
    catalog = sqlite_catalog([f"CREATE VIEW endless AS {ENDLESS}"], timeout=0.3)
    assert kinds(check(catalog, "SELECT id FROM endless WHERE tag IN ('a', 'b') LIMIT 1")) == ["unchecked"]


def test_ctrl_c_ends_the_checks(sqlite_catalog, monkeypatch):
    with pytest.raises(KeyboardInterrupt):
        probes_of(sqlite_catalog(SHOP), "SELECT id FROM line WHERE item = 'x'", monkeypatch, error=KeyboardInterrupt())


def test_a_slow_ranking_is_run_again_only_where_a_tie_is_likely(sqlite_catalog, monkeypatch):
    catalog, ranking = sqlite_catalog(SHOP), "SELECT item, {} AS n FROM line GROUP BY item ORDER BY n LIMIT 1"
    assert kinds(probes_of(catalog, ranking.format("COUNT(*)"), monkeypatch, 600)[0]) == ["ties_cut"]
    assert not any(
        "GROUP BY" in probe for probe in probes_of(catalog, ranking.format("SUM(amount)"), monkeypatch, 600)[1]
    )


def test_a_value_added_since_the_last_check_is_no_longer_unknown(sqlite_catalog, tmp_path):
    catalog, sql = sqlite_catalog(SHOP), "SELECT COUNT(*) FROM customer WHERE country IN ('Peru', 'Norway')"
    assert len(check(catalog, sql)) == 1
    write_file(tmp_path / "own.sqlite", ["INSERT INTO customer (id, country) VALUES (9, 'Peru')"])
    catalog.refresh()
    assert check(catalog, sql) == []


def test_a_rule_that_fails_is_reported_and_stops_no_other(sqlite_catalog, monkeypatch):
    def broken(query):
        raise RuntimeError

    monkeypatch.setattr(rules, "CAUSES", (broken, *rules.CAUSES))
    findings = check(sqlite_catalog(SHOP), "SELECT * FROM line WHERE id = 0")
    assert kinds(findings) == ["unchecked", "empty"]
    assert "broken" in findings[0].message


def test_each_of_a_chain_of_ctes_is_read_once(sqlite_catalog, monkeypatch):
    catalog = sqlite_catalog(
        [
            f"CREATE TABLE c0 (tag TEXT, {', '.join(f'x{n} INT' for n in range(40))})",
            "INSERT INTO c0 (tag) VALUES ('Red')",
        ]
    )
    read, spell_out = [], scopes.Scopes._spell_out
    monkeypatch.setattr(
        scopes.Scopes, "_spell_out", lambda self, select: read.append(select) or spell_out(self, select)
    )
    chain = ", ".join(f"c{n + 1} AS (SELECT * FROM c{n})" for n in range(30))
    assert kinds(check(catalog, f"WITH {chain} SELECT COUNT(*) FROM c30 WHERE tag = 'red'")) == ["unknown_value"]
    assert len(read) == 30
