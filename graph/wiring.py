"""The whole graph: each node, and the router that says where it may lead."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from iquery.events import streaming_to
from iquery.graph import routing
from iquery.graph.migration import merged, migrated
from iquery.nodes.answer import answer
from iquery.nodes.approve_answer import approve_answer
from iquery.nodes.approve_code import approve_code
from iquery.nodes.call_tool import call_tool
from iquery.nodes.check_result import check_result
from iquery.nodes.clarify import clarify
from iquery.nodes.compare_opinions import compare_opinions
from iquery.nodes.decompose import decompose
from iquery.nodes.deep_debug import deep_debug
from iquery.nodes.efficient_debug import efficient_debug
from iquery.nodes.intake import intake
from iquery.nodes.reason import reason
from iquery.nodes.recover import recover
from iquery.nodes.remember import remember
from iquery.nodes.review_plan import review_plan
from iquery.nodes.runtime import Run
from iquery.nodes.second_opinion import second_opinion
from iquery.nodes.state import Context, InputState, OutputState, State, Update
from iquery.nodes.turn.services import Services
from iquery.nodes.turn.transcript import new_id
from iquery.nodes.write_query import write_query

Node = Callable[[State, Run], Update]
Hold = Callable[[str], AbstractContextManager[object]]

ROUTES: dict[Node, Callable[[State], str]] = {
    intake: routing.after_intake,
    clarify: routing.after_clarify,
    decompose: routing.after_decompose,
    review_plan: routing.after_plan_review,
    reason: routing.after_reason,
    write_query: routing.after_query,
    approve_code: routing.after_code_review,
    call_tool: routing.after_call,
    check_result: routing.after_check,
    efficient_debug: routing.after_reply,
    deep_debug: routing.after_deep_debug,
    answer: routing.after_answer,
    second_opinion: routing.after_second_opinion,
    compare_opinions: routing.after_comparison,
    approve_answer: routing.after_answer_review,
    recover: routing.after_recover,
}
GATES = ["approve_code", "approve_answer"]  # They stand in `interrupt_before`, and call `interrupt` as well.
PAUSES = {*GATES, "clarify", "review_plan", "recover"}


def wire(
    services: Services, input_schema: type[InputState] = InputState, hold: Hold = nullcontext
) -> StateGraph[State, Context, InputState, OutputState]:
    builder = StateGraph(State, Context, input_schema=input_schema, output_schema=OutputState)
    for node in (*ROUTES, remember):
        builder.add_node(node.__name__, _given_run(node, services, hold))
    builder.add_conditional_edges(START, routing.at_start)
    for node, router in ROUTES.items():
        builder.add_conditional_edges(node.__name__, router)
    builder.add_edge("remember", END)
    return builder


def _given_run(node: Node, services: Services, hold: Hold) -> Any:
    def visit(state: State, config: RunnableConfig, runtime: Runtime[Context]) -> Update:
        configurable = config["configurable"]
        thread_id = str(configurable.get("thread_id") or state.get("thread_id") or new_id())
        context = runtime.context if isinstance(runtime.context, Context) else Context()  # A parent's is its own.
        run = Run(services, thread_id, context, is_subgraph="|" in configurable["checkpoint_ns"])
        state, migration = migrated(state, thread_id)
        with streaming_to(runtime.stream_writer), nullcontext() if run.is_subgraph else hold(thread_id):
            return merged(migration, node(state, run))

    return visit
