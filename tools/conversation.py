"""The tools that steer the conversation. The graph answers them; nothing runs."""

from iquery.records import Json, Step
from iquery.tools.tool import Tool, ToolContext, text_parameters

_TEXTS = {"type": "array", "items": {"type": "string"}}


def _never_run(args: Json, context: ToolContext) -> Step:
    raise AssertionError("The graph routes a well-formed call of this tool to a node of its own.")


ASK_USER = Tool(
    "ask_user",
    "Ask one clarifying question, with 2 to 4 options.",
    {"type": "object", "properties": {"question": {"type": "string"}, "options": _TEXTS}, "required": ["question"]},
    _never_run,
)
DECLINE = Tool(
    "decline",
    "Tell the user why this data cannot answer the question, and stop.",
    text_parameters("reason"),
    _never_run,
)
PROPOSE_PLAN = Tool(
    "propose_plan",
    "Propose the steps of an analysis, for the user to review.",
    {"type": "object", "properties": {"steps": {**_TEXTS, "minItems": 1}}, "required": ["steps"]},
    _never_run,
)
STEERING = (ASK_USER, DECLINE, PROPOSE_PLAN)
