"""Queries that run and are wrong, each with a sound twin that must get no warning of any kind."""

import json
from contextlib import ExitStack

import pytest

from iquery import IQueryAgent
from support.checking import CASES, kinds, statements_in
from support.engines import scratch

FAULTS = [json.loads(line) for line in (CASES / "faults" / "cases.jsonl").read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="module")
def agent_on(tmp_path_factory):
    folder, agents = tmp_path_factory.mktemp("faults"), {}
    with ExitStack() as stack:

        def agent(engine):
            if engine not in agents:
                database = stack.enter_context(scratch(engine, folder))
                database.run(*statements_in(f"faults/{engine}.sql"))
                agents[engine] = stack.enter_context(IQueryAgent(database.url, home=folder))
            return agents[engine]

        yield agent


@pytest.mark.parametrize("case", FAULTS, ids=lambda case: case["id"])
def test_fault(agent_on, case):
    step = agent_on(case["engine"]).sql(case["query"])
    assert step.status == "ok"
    assert len(step.warnings) == case["warn"], (case["note"], step.warnings)
    assert "unchecked" not in kinds(step.warnings)
