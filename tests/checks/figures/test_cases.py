import re
from pathlib import Path

import pytest
import yaml

from iquery.checks import check_answer
from iquery.workings import without_workings
from support.steps import step


def cases_of(name):
    groups = yaml.safe_load((Path(__file__).with_name("cases") / f"{name}.yaml").read_text(encoding="utf-8"))
    return [
        pytest.param(group, answer, id=f"{title}-{number}")
        for title, group in groups.items()
        for number, answer in enumerate(group["answers"])
    ]


def checked_and_marked(group, answer):
    steps = [step(**each) for each in group["steps"]]
    checked = check_answer(re.sub("[«»]", "", answer), steps, question=group.get("question", "?"))
    return checked, re.findall("«(.+?)»", without_workings(answer))


@pytest.mark.parametrize(("group", "answer"), [*cases_of("figures"), *cases_of("workings")])
def test_only_the_marked_figures_are_reported(group, answer):
    checked, marked = checked_and_marked(group, answer)
    assert [checked.text[mark.start : mark.end] for mark in checked.faults] == marked


@pytest.mark.parametrize(("group", "answer"), cases_of("claims"))
def test_only_the_marked_claims_are_reported(group, answer):
    checked, marked = checked_and_marked(group, answer)
    assert ([claim.text for claim in checked.claims], checked.unsupported) == (marked, [])
    assert [warning.kind for warning in checked.warnings] == ["wrong_claim"] * len(marked)
