import datetime as dt
import random
import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from iquery.checks import trace_figures, unresolved_warnings
from iquery.records import Figure, Finding, Step
from iquery.tools.result_text import result_text

CASES = yaml.safe_load((Path(__file__).with_name("cases") / "figures.yaml").read_text(encoding="utf-8"))


def step(sql=None, python=None, figure=None, extract=None, frame=None, warn=(), **rest):
    rest["warnings"] = [Finding(*finding) for finding in warn]
    if extract:
        return Step("extract_data", {"sql_query": extract, "df_name": frame}, **rest)
    if sql:
        return Step("sql_inter", {"sql_query": sql}, **rest)
    return Step("fig_inter" if figure else "python_inter", {"py_code": python or figure}, **rest)


def count(sql, value, *warn):
    return step(sql, columns=["n"], rows=[[value]], row_count=1, warn=warn)


def unsupported(answer, steps, **context):
    figures = trace_figures(answer, steps, **{"question": "?", **context})
    return {figure.text for figure in figures if figure.origin == "unsupported"}


@pytest.mark.parametrize(
    ("steps", "answer"),
    [
        pytest.param(case["steps"], answer, id=f"{name}-{number}")
        for name, case in CASES.items()
        for number, answer in enumerate(case["answers"])
    ],
)
def test_only_the_marked_figures_are_reported(steps, answer):
    marked = {text.replace("％", "%") for text in re.findall(r"\[\[(.+?)]]", answer)}
    assert unsupported(re.sub(r"\[\[|]]", "", answer), [step(**each) for each in steps]) == marked


def test_each_figure_names_its_origin():
    steps = [count("SELECT COUNT(*) FROM t", 7043), count("SELECT COUNT(*) FROM t WHERE gone", 1869)]
    answer = "1,869 of 7,043 (26.5%) missed the target of 1,500.\nA term is 730 days.\nLast time it was 1,234.5."
    figures = trace_figures(
        answer, steps, question="Under 1500?", dictionary="A term lasts 730 days.", earlier=["mean\n1234.49"]
    )
    assert figures == [
        Figure("1,869", "step", [1]),
        Figure("7,043", "step", [0]),
        Figure("26.5%", "arithmetic", [0, 1], "1869 / 7043"),
        Figure("1,500", "question"),
        Figure("730", "dictionary"),
        Figure("1,234.5", "earlier"),
    ]


def test_today_needs_no_step():
    today = dt.date.today()
    assert not unsupported(f"As of {today}, or {today:%B} {today.day}, in {today.year}.", [])


def test_no_total_is_read_from_a_cut_result():
    whole = {"sql": "SELECT paid FROM t", "columns": ["paid"], "rows": [[310], [420], [170]]}
    assert not unsupported("In all, 900.", [step(**whole)])
    assert unsupported("In all, 900.", [step(**whole, truncated=True)]) == {"900"}


def test_arithmetic_stays_strict_on_a_large_result():
    chance = random.Random(1)
    rows = [
        [f"item {number}x", chance.randrange(1000, 90_000), chance.randrange(1000, 90_000)] for number in range(500)
    ]
    steps = [step("SELECT * FROM t", columns=["item", "sold", "stock"], rows=rows)]
    quoted = "\n".join(f"- {name}: {sold} of {stock}" for name, sold, stock in rows[:10])
    invented = [f"{chance.uniform(1, 99):.1f}%" for _ in range(100)] + [
        str(chance.randrange(10**4, 10**5)) for _ in range(100)
    ]
    caught = sum(text in unsupported(f"{quoted}\n\nSo it is {text}.", steps) for text in invented)
    assert caught >= 190


@given(st.text("0123456789.,-%万亿年月e|`$ \nkM{}", max_size=80))
def test_any_text_can_be_traced(text):
    steps = [step("SELECT * FROM t", columns=["{a}", "b"], rows=[[text, 0], [1e308, -(10**400)], [2.5, None]])]
    assert all(figure.text for figure in trace_figures(text, steps, question=text[::-1]))


MISSPELT = ("unknown_value", "people.gender has no value 'male'.", ["gender"])
AS_TEXT = ("text_as_number", "bills.paid holds numbers as text. 11 are blank.", ["paid"])
WRONG = count("SELECT COUNT(*) FROM people WHERE gender = 'male'", 0, MISSPELT)
RIGHT = count("SELECT COUNT(*) FROM people WHERE gender = 'Male'", 574)
NO_ROWS = step("SELECT name FROM people WHERE gender = 'male'", warn=[MISSPELT, ("empty", "No rows.")])
LOOK = step("SELECT DISTINCT gender FROM people", columns=["gender"], rows=[["Male"], ["Female"]])
EVERYONE = count("SELECT COUNT(*) FROM people", 7043)
FRAME = step(extract="SELECT * FROM people WHERE gender = 'male'", frame="df", warn=[MISSPELT])
MEAN = step(python="print(df.age.mean())", output="41.5")
CUT = step("SELECT * FROM bills", columns=["paid"], rows=[[19.5]], truncated=True, warn=[("truncated", "Cut.")])


@pytest.mark.parametrize(
    ("steps", "answer", "kinds"),
    [
        ([WRONG], "There are 0.", ["unknown_value"]),
        ([WRONG], "There are none.", ["unknown_value"]),
        ([WRONG, WRONG], "There are none.", ["unknown_value"]),
        ([WRONG, RIGHT], "There are 574.", []),
        ([WRONG, LOOK, RIGHT], "There are 574.", []),
        ([WRONG, LOOK], "There are no men.", ["unknown_value"]),
        ([WRONG, EVERYONE], "None of the 7,043 is a man.", ["unknown_value"]),
        ([WRONG, step(RIGHT.code, status="error")], "None.", ["unknown_value"]),
        ([NO_ROWS], "Nobody.", ["unknown_value", "empty"]),
        ([NO_ROWS, RIGHT], "574.", []),
        ([FRAME, MEAN], "The mean is 41.5.", ["unknown_value"]),
        ([FRAME, MEAN, RIGHT], "The mean of the 574 is 41.5.", ["unknown_value"]),
        (
            [FRAME, step(python="men = df.dropna()"), step(python="len(men)", output="88"), RIGHT],
            "88.",
            ["unknown_value"],
        ),
        ([FRAME, step(extract="SELECT * FROM people", frame="df"), MEAN], "The mean is 41.5.", []),
        (
            [count("SELECT AVG(paid) FROM bills", 20.7, AS_TEXT), count("SELECT AVG(f(paid)) FROM bills", 22.1)],
            "22.1, leaving out 11 blanks",
            [],
        ),
        (
            [count("SELECT AVG(paid) FROM bills", 20.7, AS_TEXT), count("SELECT SUM(paid) FROM bills", 99)],
            "20.7 and 99",
            ["text_as_number"],
        ),
        ([CUT], "Here are the bills.", ["truncated"]),
        ([CUT, EVERYONE], "7,043.", []),
        ([CUT, EVERYONE], "7,043, and one paid 19.5.", ["truncated"]),
        ([RIGHT], "There are 600.", ["unsupported_number"]),
    ],
)
def test_a_finding_stands_while_the_answer_rests_on_its_step(steps, answer, kinds):
    warnings = unresolved_warnings(steps, trace_figures(answer, steps, question="?"))
    assert [finding.kind for finding in warnings] == kinds


def test_a_share_of_one_small_result_is_traced_among_many_steps():
    counts = [step("SELECT a, b FROM t", columns=["a", "b"], rows=[[7043 + 311 * n, 1881 - 97 * n]]) for n in range(12)]
    assert trace_figures("26.7% churned.", counts, question="?") == [Figure("26.7%", "arithmetic", [0], "1881 / 7043")]


def test_a_follow_up_may_compare_a_row_with_what_it_was_before():
    earlier = [result_text(["land", "paid"], [["NO", 812.4], ["SE", 455.1], ["DK", 390.0]])]
    steps = [step("SELECT land, paid FROM t", columns=["land", "paid"], rows=[["SE", 401.7], ["NO", 203.1]])]
    right = "Sweden is at 401.7, 53.4 less. Norway falls to 203.1 (-75%)."
    assert not unsupported(right, steps, earlier=earlier)
    assert unsupported("Sweden is at 401.7, 11.7 more.", steps, earlier=earlier) == {"11.7"}  # Denmark's.
    total = [count("SELECT COUNT(*) FROM t", 574)]
    assert not unsupported("Now 574, or 120 fewer.", total, earlier=[result_text(["n"], [[694]])])
