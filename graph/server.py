"""The graph for `langgraph dev`, which keeps and locks threads itself.

It has no `interrupt_before`: that pause carries no payload, so Studio and Agent Chat UI would show no approval card.
"""

from iquery.graph.wiring import wire
from iquery.nodes.turn.services import Services

graph = wire(Services()).compile(name="iquery")
