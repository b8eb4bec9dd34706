"""The whole graph: each node, and the router that says where it may lead."""

from collections.abc import Callable
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from iquery.graph import routing
from iquery.nodes.answer import answer
from iquery.nodes.approve_answer import approve_answer
from iquery.nodes.approve_code import approve_code
from iquery.nodes.call_tool import call_tool
from iquery.nodes.check_result import check_result
from iquery.nodes.clarify import clarify
from iquery.nodes.decompose import decompose
from iquery.nodes.deep_debug import deep_debug
from iquery.nodes.efficient_debug import efficient_debug
from iquery.nodes.intake import intake
from iquery.nodes.reason import reason
from iquery.nodes.recover import recover
from iquery.nodes.remember import remember
from iquery.nodes.review_plan import review_plan
from iquery.nodes.runtime import Run
from iquery.nodes.state import Context, InputState, State, Update
from iquery.nodes.turn.services import Services

Node = Callable[[State, Run], Update]

ROUTES: dict[Node, Callable[[State], str]] = {
    intake: routing.after_intake,
    clarify: routing.after_clarify,
    decompose: routing.after_decompose,
    review_plan: routing.after_plan_review,
    reason: routing.after_reply,
    approve_code: routing.after_code_review,
    call_tool: routing.after_call,
    check_result: routing.after_check,
    efficient_debug: routing.after_reply,
    deep_debug: routing.after_deep_debug,
    answer: routing.after_answer,
    approve_answer: routing.after_answer_review,
    recover: routing.after_recover,
}
GATES = ["approve_code", "approve_answer"]  # They stand in `interrupt_before`, and call `interrupt` as well.
PAUSES = {*GATES, "clarify", "review_plan", "recover"}


def wire(
    services: Services, input_schema: type[InputState] = InputState
) -> StateGraph[State, Context, InputState, State]:
    builder = StateGraph(State, Context, input_schema=input_schema, output_schema=State)
    for node in (*ROUTES, remember):
        builder.add_node(node.__name__, _given_run(node, services))
    builder.add_edge(START, "intake")
    for node, router in ROUTES.items():
        builder.add_conditional_edges(node.__name__, router)
    builder.add_edge("remember", END)
    return builder


def _given_run(node: Node, services: Services) -> Any:
    def visit(state: State, config: RunnableConfig, runtime: Runtime[Context]) -> Update:
        thread_id = str(config["configurable"].get("thread_id", "default"))
        return node(state, Run(services, thread_id, runtime.context or Context()))

    return visit
