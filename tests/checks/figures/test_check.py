import datetime as dt
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from iquery.checks.figures import check_answer, faults_in, with_workings
from iquery.records import Cell, Figure, Turn
from support.steps import count, step

SHOPS = step(
    "SELECT shop, COUNT(*) AS orders, SUM(paid) AS paid FROM t GROUP BY 1",
    columns=["shop", "orders", "paid"],
    rows=[["North", 35, 812.4], ["South", 35, 455.1], ["West", 20, 390.0]],
)


def unsupported(answer, steps, **context):
    return [figure.text for figure in check_answer(answer, steps, **context).unsupported]


def turn_of(answer, steps, number=1, **context):
    checked = check_answer(answer, steps, **context)
    return Turn(
        "t", "answered", checked.text, steps=steps, number=number, figures=checked.figures, claims=checked.claims
    )


def test_each_figure_names_its_origin_and_its_place():
    steps = [count("SELECT COUNT(*) FROM t", 7043), count("SELECT COUNT(*) FROM t WHERE gone", 1869)]
    draft = "**1,869** of 7,043 (26.5%[=1869/7043]) missed 1,500.\nA term is 730 days.\nLast time it was 1,234.5."
    earlier = [turn_of("Done.", [count("SELECT AVG(a) FROM t", 1234.49)])]
    checked = check_answer(draft, steps, question="Under 1500?", reference="A term lasts 730 days.", earlier=earlier)
    assert [(figure.text, figure.origin, figure.steps, figure.how) for figure in checked.figures] == [
        ("1,869", "step", [1], ""),
        ("7,043", "step", [0], ""),
        ("26.5%", "arithmetic", [0, 1], "1869 / 7043"),
        ("1,500", "question", [], ""),
        ("730", "dictionary", [], ""),
        ("1,234.5", "earlier", [], ""),
    ]
    assert all(checked.text[figure.start : figure.end] == figure.text for figure in checked.figures)
    assert checked.figures[-1].cells == [Cell(0, "n", 1234.49, 0, turn=1)]


def test_of_equal_cells_the_one_beside_its_label_is_meant():
    south, north = check_answer("South has 35 orders, and so has North (35).", [SHOPS]).figures
    assert (south.cells, north.cells[0].row) == ([Cell(0, "orders", 35, 1, {"shop": "South"})], 0)


def test_a_working_over_worked_figures_is_traced_down_to_cells():
    draft = "North has 49.0%[=812.4/sum(paid)] and West 23.5%[=390/1657.5], or 25.5 points[=49.0-23.5] less."
    gap = check_answer(draft, [SHOPS]).figures[-1]
    assert (gap.formula, gap.scale, gap.decimals) == ("{0} / {1} * 100 - {2} / {1} * 100", 1, 1)
    assert [(cell.of, cell.label) for cell in gap.cells] == [
        ("cell", {"shop": "North"}),
        ("sum", {}),
        ("cell", {"shop": "West"}),
    ]


def test_a_figure_is_credited_to_the_step_that_names_its_row():
    other = step("SELECT day, n FROM u", columns=["day", "n"], rows=[["Monday", 20], ["Friday", 9]])
    assert check_answer("West has 20 orders.", [SHOPS, other]).figures[0].steps == [0]


def test_today_needs_no_step():
    today = dt.date.today()
    assert not unsupported(f"As of {today}, or {today:%B} {today.day}, in {today.year}.", [])


def test_no_chance_arithmetic_explains_a_figure():
    chance = random.Random(1)
    rows = [[f"item {number}x", chance.randrange(1000, 90_000), chance.randrange(1000, 90_000)] for number in range(40)]
    steps = [step("SELECT * FROM t", columns=["item", "sold", "stock"], rows=rows)]
    quoted = "\n".join(f"- {name}: {sold} of {stock}" for name, sold, stock in rows[:10])
    invented = [f"{chance.uniform(1, 99):.1f}%" for _ in range(40)]
    assert unsupported(f"{quoted}\n\n" + "\n\n".join(f"Returns are {text}." for text in invented), steps) == invented


def test_a_follow_up_may_build_on_earlier_cells_and_workings():
    earlier = [turn_of("North has 49.0%[=812.4/sum(paid)].", [SHOPS])]
    steps = [step("SELECT shop, paid FROM t", columns=["shop", "paid"], rows=[["South", 401.7], ["North", 203.1]])]
    draft = "South is at 401.7, 53.4 less. North fell by 609.3[=812.4-203.1]. Its share was 49%."
    checked = check_answer(draft, steps, earlier=earlier)
    assert not checked.warnings
    assert [[cell.turn for cell in figure.cells] for figure in checked.figures[1:]] == [[1, None], [1, None], [1, 1]]


@pytest.mark.parametrize("answer", ["As I said, 612.", "It is 51[=612/12] a month."])
def test_a_marked_figure_is_not_supported_by_being_repeated(answer):
    earlier = [turn_of("There are 612.", [SHOPS])]
    steps = [count("SELECT COUNT(*) FROM t WHERE paid > 612", 2)]
    assert unsupported(answer, steps, question="Why 612?", earlier=earlier)


def test_a_share_on_the_wrong_total_is_not_supported_later():
    earlier = [turn_of("North makes up 96.1%[=812.4/(455.1+390)] of sales.", [SHOPS])]
    assert earlier[0].claims
    assert unsupported("That was 96.1%.", [], earlier=earlier) == ["96.1%"]


@pytest.mark.parametrize(
    "working",
    ["+".join(["35"] * 50_000), "(" * 200 + "35" + ")" * 200, "-" * 500 + "35", "9e999*35", "35**9**9", "35 +", "35)("],
    ids=lambda working: working[:12],
)
def test_a_huge_deep_or_malformed_working_is_refused(working):
    checked = check_answer(f"North has 38.9%[={working}] of orders.", [SHOPS])
    assert (checked.text, [figure.text for figure in checked.unsupported]) == ("North has 38.9% of orders.", ["38.9%"])


def test_workings_that_double_one_another_stay_small():
    draft = " ".join(f"{35 * 2 ** (n + 1)}[={35 * 2**n}+{35 * 2**n}]," for n in range(40))
    assert max(len(figure.formula) for figure in check_answer(draft, [SHOPS]).figures) < 2000


@given(st.text("0123456789.,-%万亿年月e|`$ \nkM{}[=]()+/*最高比:North", max_size=80))
def test_any_text_can_be_checked(text):
    steps = [step("SELECT * FROM t", columns=["{a}", "b"], rows=[[text, 0], [1e308, -(10**400)], [2.5, None]]), SHOPS]
    checked = check_answer(text, steps, question=text[::-1])
    assert all(checked.text[mark.start : mark.end] == mark.text for mark in (*checked.figures, *checked.claims))


def test_warnings_speak_the_language_of_the_thread():
    earlier = [Turn("t", "answered", question="各门店的销售额是多少？")]
    checked = check_answer("South的销售额最高，有77人。", [SHOPS], question="South?", earlier=earlier)
    assert [warning.message for warning in checked.warnings] == [
        "以下数字没有查询结果支持：77。",
        "查询结果与“South的销售额最高”不符：paid 最高的是 North，为 812.4。",
    ]


def test_the_writer_is_told_what_the_results_do_say():
    assert faults_in(check_answer("West has 23 orders, and 13%[=20/sum(orders)] of all.", [SHOPS])).splitlines() == [
        '- "23": no result holds it, and it has no working; West has orders = 20, paid = 390',
        '- "13%": 20 / sum(orders) is 22.222%',
    ]


DRAFT = "North took 812.4, or 49%[=812.4/sum(paid)]. Twelve times over, **9,749**."


@pytest.mark.parametrize(
    ("reply", "merged"),
    [
        ("9,749[=812.4*12]", DRAFT.replace("9,749", "9,749[=812.4*12]")),
        ("Here you are:\n```\n- 9749 = 812.4*12\n```", DRAFT.replace("9,749", "9,749[=812.4*12]")),
        ("I cannot give one.", DRAFT),
        ("North took 812.4.", "North took 812.4."),
    ],
)
def test_workings_that_come_afterwards_join_the_draft(reply, merged):
    assert with_workings(DRAFT, check_answer(DRAFT, [SHOPS]), reply) == merged


def test_a_stored_figure_of_format_1_keeps_its_fields():
    stored = {"text": "26.5%", "origin": "arithmetic", "steps": [0], "how": "1869 / 7043"}
    assert Figure.from_dict(stored) == Figure("26.5%", "arithmetic", [0], "1869 / 7043")
