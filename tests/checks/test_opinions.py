import pytest
import yaml

from iquery.checks.opinions.agreement import results_agree
from iquery.checks.opinions.readings import disagreement
from iquery.records import Step
from support.checking import CASES


def result(rows, sql="SELECT 1", truncated=False):
    return Step("sql_inter", {"sql_query": sql}, rows=rows, truncated=truncated)


@pytest.mark.parametrize(
    ("one", "other", "agree"),
    [
        ([["a", 1], ["b", 2]], [[2, "b"], [1, "a"]], True),
        ([["a"], ["b"]], [[7, "b", None], [8, "a", None]], True),
        ([[26.54]], [[26.536987]], True),
        ([[0.1 + 0.2, True, "2024-01-31"]], [["0.30", 1, "2024-01-31 00:00:00"]], True),
        ([], [], True),
        ([["a", 1], ["b", 2]], [["a", 2], ["b", 1]], False),
        ([["a"], ["a"], ["b"]], [["a"], ["b"], ["b"]], False),
        ([["a"], ["a"]], [["a"]], False),
        ([[1, 1]], [[1, 2, 3]], False),
        ([[3]], [[3.4]], False),
        ([[26.54]], [[26.55]], False),
        ([[10**15]], [[10**15 + 1]], False),
        ([[0]], [[None]], False),
        ([["007"]], [[7]], False),
    ],
)
def test_results_agree(one, other, agree):
    assert results_agree(result(one), result(other)) is agree
    assert results_agree(result(other), result(one)) is agree


def test_a_query_that_rounds_may_round_to_a_whole_number():
    assert results_agree(result([[3]], "SELECT ROUND(x) FROM t"), result([[3.4]]))


def test_two_results_that_were_cut_tell_nothing():
    assert results_agree(result([[1]], truncated=True), result([[2]], truncated=True)) is None


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ("SELECT COUNT(DISTINCT a.id) FROM a JOIN b ON a.id = b.a_id", "gives the number of different id"),
        ("SELECT COUNT(*) FROM a LEFT JOIN b ON b.a_id = a.id", "keeps rows with no match in b"),
        ("SELECT COUNT(*) FROM a JOIN b ON a.id = b.id", "matches rows where id is id"),
        ("SELECT SUM(CASE WHEN x NOT IN (1, 2) THEN 1 END) FROM a", "rows where x is not among 1, 2"),
    ],
)
def test_a_reading_names_what_is_its_own(other, words):
    own = result([[5]], "SELECT COUNT(*) FROM a JOIN b ON a.id = b.a_id")
    first, second = disagreement(own, result([[4]], other), ["sqlite"] * 2, "en").split("The other reading")
    assert words in second
    assert words not in first


@pytest.mark.parametrize("language", ["en", "zh"])
def test_any_query_can_be_put_in_words(language):
    queries = [case["sql"] for cases in yaml.safe_load((CASES / "rules.yaml").read_bytes()).values() for case in cases]
    for query in (query for query in queries if "BINARY" not in query):
        assert "'x'" in disagreement(result([["x"]], query), result([]), ["postgres"] * 2, language)
