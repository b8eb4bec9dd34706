"""Small files after public bug reports, each with its right result."""

import json
import re
from pathlib import Path

import pytest

from iquery import IQueryAgent
from iquery.data.files import AmbiguousFile

FOLDER = Path(__file__).with_name("faults")
CASES = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text(encoding="utf-8").splitlines()]
WARNINGS = {
    "account-tree": "totals_counted_twice",
    "compact-pivot": "totals_counted_twice",
    "formulas-cached-zero": "doubtful_column",
}


def run(agent, template):
    """`{table}` is the table, and `{word}` the one column whose name has that word."""
    [table] = agent.dataset().primary.tables

    def name(found):
        [match] = [table] if found[1] == "table" else [c for c in table.columns if found[1] in c.name.lower()]
        return f'"{match.name}"'

    return agent.sql(re.sub(r"\{(\w+)\}", name, template))


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_each_file_gives_its_right_result(case):
    with IQueryAgent(db=FOLDER / case["file"]) as agent:
        if case["id"] == "ambiguous-thousands":
            with pytest.raises(AmbiguousFile, match="--decimal"):
                agent.dataset()
            agent.choose(case["file"], decimal=".")
        step = run(agent, case["query"])
        assert next((warning.kind for warning in step.warnings), None) == WARNINGS.get(case["id"])
        if case["id"] == "formulas-cached-zero":
            assert step.rows == [[None]]
            return
        if step.warnings:
            step = run(agent, case["query"] + " WHERE is_leaf")
        assert json.loads(json.dumps(step.rows, default=float)) == case["expect"]
