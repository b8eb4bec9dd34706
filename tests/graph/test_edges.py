"""Each edge of the graph, taken through the HTTP endpoint."""

from dataclasses import dataclass, field
from itertools import pairwise

import pytest
from langgraph.types import Command

from iquery.errors import SourceUnavailable
from iquery.graph import build_graph
from support.endpoint import Failure, call, calls, say, sql
from support.shop import BROKEN, COUNT

DONE = say("Done.")
NO = call("decline", reason="No such data.")
WHICH = call("ask_user", question="Which?", options=["This", "That"])
PLAN = call("propose_plan", steps=["Count", "Report"])
ASK = {"type": "ask", "message": "Something else"}
REVISE = {"type": "revise", "message": "Otherwise"}


@dataclass
class Walk:
    path: str
    modes: str
    replies: list
    decisions: list = field(default_factory=list)
    status: str = "answered"
    saved: bool = False

    @property
    def nodes(self):
        return self.path.split()


def walks_through(node):
    """Every way out of a node that calls the model, and every way back into it."""
    expert = "expert" if node in ("decompose", "deep_debug") else ""
    first = "decompose" if expert else "reason"

    def walk(rest, replies, decisions=(), mode="", status="answered"):
        way, script, approvals = f"intake {first}", [], []
        if node.endswith("debug"):
            approvals = ["approve"] if mode else []
            stages = [say("A name is wrong."), say("Use the right one.")] if expert else []
            way += f" {'approve_code' if mode else ''} call_tool check_result" + f" {node}" * (len(stages) + 1)
            script = [sql(BROKEN), *stages]
        return Walk(f"{way} {rest}", f"{expert} {mode}", [*script, *replies], [*approvals, *decisions], status)

    return [
        walk("answer remember", [NO], status="declined"),
        walk("call_tool check_result reason answer remember", [sql(COUNT), DONE]),
        walk("approve_code remember", [sql(COUNT)], ["quit"], "confirm", "cancelled"),
        walk(f"clarify {node} answer remember", [WHICH, NO], ["This"], status="declined"),
        walk("remember", [Failure(401)], status="failed"),
        walk(f"recover {node} answer remember", [Failure(401), NO], ["retry"], "developer", "declined"),
    ]


WALKS = [
    *(walk for node in ("reason", "decompose", "efficient_debug", "deep_debug") for walk in walks_through(node)),
    Walk("intake call_tool check_result reason answer remember", "", [DONE], saved=True),
    Walk("intake approve_code reason answer remember", "confirm", [DONE], [REVISE], saved=True),
    Walk("intake reason clarify remember", "", [WHICH], ["quit"], "cancelled"),
    Walk("intake reason clarify intake reason answer remember", "", [WHICH, DONE], [ASK]),
    Walk("intake reason recover remember", "developer", [Failure(401)], ["quit"], "cancelled"),
    Walk("intake decompose review_plan reason answer remember", "expert", [PLAN, DONE], ["approve"]),
    Walk("intake decompose review_plan decompose answer remember", "expert", [PLAN, DONE], [REVISE]),
    Walk("intake decompose review_plan intake decompose answer remember", "expert", [PLAN, DONE], [ASK]),
    Walk("intake decompose review_plan remember", "expert", [PLAN], ["quit"], "cancelled"),
    Walk("intake reason answer reason answer remember", "", [say("It is 4,242."), DONE]),
    Walk("intake reason answer remember", "", [DONE]),
    *(
        Walk(
            f"intake reason {gate} call_tool check_result reason answer second_opinion second_opinion {rest} remember",
            f"careful {gate and 'confirm'}",
            [sql(COUNT), DONE, sql(other), sql(other), *replies],
            ["approve"] * 2 if gate else [],
        )
        for gate, other, rest, replies in [
            ("", COUNT, "compare_opinions answer", []),
            ("", "SELECT 0", "call_tool check_result compare_opinions reason answer", [DONE]),
            ("approve_code", f"{COUNT} ", "approve_code call_tool check_result compare_opinions answer", []),
        ]
    ),
    Walk(
        "intake reason call_tool call_tool check_result reason answer remember",
        "",
        [calls(("sql_inter", {"sql_query": COUNT}), ("search_schema", {"query": "city"})), DONE],
    ),
    *(
        Walk(f"intake reason {path} remember", f"small {mode}", *rest)
        for path, mode, *rest in [
            (
                "write_query call_tool check_result " * 2 + "reason answer",
                "",
                [sql(COUNT), say(BROKEN), say(COUNT), DONE],
            ),
            ("answer write_query reason answer", "", [say("Let me count."), DONE, NO], [], "declined"),
            ("write_query approve_code", "confirm", [sql(COUNT), say(COUNT)], ["quit"], "cancelled"),
            (
                "write_query recover write_query recover",
                "developer",
                [sql(COUNT), Failure(401), Failure(401)],
                ["retry", "quit"],
                "cancelled",
            ),
            ("write_query", "", [sql(COUNT), Failure(401)], [], "failed"),
        ]
    ),
    Walk("intake reason call_tool remember", "", [call("warehouse")], status="failed"),
    Walk(
        "intake reason call_tool check_result" + " efficient_debug call_tool check_result" * 3 + " answer remember",
        "",
        [sql(BROKEN)] * 4,
        status="failed",
    ),
    Walk(
        "intake reason answer approve_answer reason answer approve_answer intake reason answer approve_answer remember",
        "developer",
        [DONE] * 3,
        [REVISE, ASK, "quit"],
        "cancelled",
    ),
]


def warehouse() -> str:
    """Stands for a source that has gone down."""
    raise SourceUnavailable("The warehouse is down.")


@pytest.mark.parametrize("walk", WALKS, ids=lambda walk: ">".join(walk.nodes[1:]))
def test_walk(walk, endpoint, shop, new_agent):
    if walk.saved:
        new_agent().saved_queries().add("How many orders?", COUNT)
    graph = build_graph(shop, tools=[warehouse], small_model="small" in walk.modes)
    config = {"configurable": {"thread_id": "t"}}
    endpoint.script(*walk.replies)

    context = {mode: True for mode in walk.modes.split() if mode != "small"}
    updates = list(graph.stream({"question": "How many orders?"}, config, context=context))
    for decision in walk.decisions:
        updates += graph.stream(Command(resume=decision), config)

    assert [node for update in updates for node in update if node != "__interrupt__"] == walk.nodes
    assert graph.get_state(config).values["status"] == walk.status
    assert len(endpoint.requests) == len(walk.replies)


def test_the_walks_take_every_edge():
    edges = {(edge.source, edge.target) for edge in build_graph().get_graph().edges}
    edges.remove(("__start__", "clarify"))  # A chat message takes it, in test_langgraph.py.
    edges.remove(("call_tool", "approve_code"))  # A call that was cut short takes it, in test_cut_short.py.
    assert {edge for walk in WALKS for edge in pairwise(["__start__", *walk.nodes, "__end__"])} == edges
