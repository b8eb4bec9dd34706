import pytest

from iquery.checks.figures import check_answer, restate_answer
from iquery.records import Figure, Turn
from support.steps import step


def shops(*rows):
    return [step("SELECT shop, SUM(paid) AS paid FROM t GROUP BY 1", columns=["shop", "paid"], rows=[*map(list, rows)])]


BEFORE = shops(("North", 812_400.0), ("South", 455_100.0))


def turn_of(draft, steps=BEFORE):
    checked = check_answer(draft, steps)
    assert not checked.warnings
    return Turn("t", "answered", checked.text, steps=steps, question="Which shop leads?", figures=checked.figures)


@pytest.mark.parametrize(
    ("draft", "restated"),
    [
        ("North took **$812.4k**, 64%[=812400/sum(paid)] of all.", "North took **$1,200.0k**, 75% of all."),
        ("North is 357,300[=812400-455100] ahead of South.", "North is 800,000 ahead of South."),
        ("South is at -44.0%[=455100/812400-1].", "South is at -66.7%."),
        ("North为81.24万元，约占三分之二[=812400/sum(paid)]。", "North为120.00万元，约占三分之二。"),
        ("South has a third[=455100/sum(paid)] of it.", "South has 25% of it."),
        ("| Shop | Paid |\n|---|---|\n| North | 812400 |", "| Shop | Paid |\n|---|---|\n| North | 1200000 |"),
    ],
)
def test_figures_follow_their_labels_in_their_own_style(draft, restated):
    checked = restate_answer(turn_of(draft), shops(("South", 400_000.0), ("North", 1_200_000.0)))
    assert (checked.text, checked.warnings) == (restated, [])


def test_words_that_no_longer_hold_are_marked():
    turn = turn_of("North has the highest sales. North is 357,300[=812400-455100] ahead of South.")
    checked = restate_answer(turn, shops(("North", 100.0), ("South", 300.0)))
    assert [claim.text for claim in checked.claims] == ["North has the highest", "200 ahead"]


def test_a_figure_whose_row_is_gone_keeps_its_cells_and_is_marked():
    checked = restate_answer(turn_of("North leads with 812,400."), shops(("East", 812_400.0)))
    (figure,) = checked.unsupported
    assert (figure.reason, figure.cells[0].label) == ("the new results no longer hold North", {"shop": "North"})
    assert [claim.text for claim in checked.claims] == ["North"]


def test_a_turn_stored_without_provenance_is_restated_too():
    turn = Turn("t", "answered", "South took 455,100.", steps=BEFORE, figures=[Figure("455,100", "step", [0])])
    assert restate_answer(turn, shops(("South", 7.0), ("North", 9.0))).text == "South took 7."


def test_what_code_printed_is_found_again_by_its_words():
    turn = turn_of("The median is 41.5.", [step(python="print(report(df))", output="mean 40.2\nmedian 41.5")])
    again = [step(python="print(report(df))", output="rows 9\nmean 50.1\nmedian 52.25")]
    assert restate_answer(turn, again).text == "The median is 52.2."
