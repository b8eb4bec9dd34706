"""The graph for `langgraph dev`, which keeps threads itself and rejects a graph that has a checkpointer."""

from iquery.graph.wiring import GATES, wire
from iquery.nodes.turn.services import Services

graph = wire(Services()).compile(interrupt_before=GATES, name="iquery")
