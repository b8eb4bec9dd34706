"""The messages as turns, and what each turn has come to mean after the user's replies and feedback."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import cast

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from iquery.models.builtin.answer.reading import Describer
from iquery.models.builtin.answer.voice import Voice, capitalized
from iquery.models.builtin.domain import Domain
from iquery.models.builtin.interpret import Reading, interpret
from iquery.models.builtin.language import vocabulary
from iquery.models.builtin.metrics import metric_arguments, metric_names
from iquery.models.builtin.query import Unreadable
from iquery.models.builtin.render import render
from iquery.records import Json, Step
from iquery.text import Language, language_of

CALL_PREFIX = "builtin_"


@dataclass
class Exchange:
    question: str
    voice: Voice
    remarks: list[tuple[str, str]] = field(default_factory=list)  # Each "reply" or "feedback", and its text.
    # Since the last remark; and whether the call was ours.
    steps: list[tuple[bool, Step]] = field(default_factory=list)
    queries: list[str | Json] = field(default_factory=list)  # SQL, or the arguments of a call for metrics.
    plan: list[str] | None = None


def turns_in(messages: Sequence[BaseMessage]) -> list[Exchange]:
    turns: list[Exchange] = []
    tools: dict[str | None, str] = {}
    chosen = [cast(Language, message.text) for message in messages if message.name == "language"]
    for message in messages:
        if isinstance(message, HumanMessage) and message.name not in ("feedback", "instruction"):
            turns.append(Exchange(message.text, Voice(chosen[0] if chosen else language_of(message.text))))
        elif turns:
            _record(turns[-1], message, tools)
    return turns


def _record(turn: Exchange, message: BaseMessage, tools: dict[str | None, str]) -> None:
    if isinstance(message, AIMessage):
        tools |= {call["id"]: call["name"] for call in message.tool_calls}
        asked = (
            {name: value for name, value in call["args"].items() if name != "source"} for call in message.tool_calls
        )
        turn.queries += [args.get("sql_query", args) for args in asked if {"sql_query", "metrics"} & args.keys()]
    elif message.name == "feedback" or (isinstance(message, ToolMessage) and tools[message.tool_call_id] == "ask_user"):
        turn.remarks.append((message.name or "reply", message.text))
        turn.steps = []
    elif isinstance(message, ToolMessage) and isinstance(message.artifact, dict):
        if "plan" in message.artifact:
            turn.plan = list(message.artifact["plan"])
        else:
            is_ours, step = message.tool_call_id.startswith(CALL_PREFIX), Step.from_dict(message.artifact)
            # Of what ran without us, only a query's result can stand as the answer.
            if is_ours or (step.tool, step.status) == ("sql_inter", "ok"):
                turn.steps.append((is_ours, step))


def options_for(readings: Sequence[Reading], say: Voice) -> list[str]:
    """Each in the fewest words that tell it from the others. One that is to be confirmed names its table."""
    is_one_table = len(readings) > 1 and len({r.request.query and r.request.query.table for r in readings}) == 1
    for brief, qualify in ((is_one_table, False), (False, False), (False, True)):
        options = [Describer(r.domain, say, qualify, brief=brief).request(r.request) for r in readings]
        if len(set(options)) == len(options):
            break
    return [capitalized(option).replace("`", "") for option in options]


def understand(turns: Sequence[Exchange], domains: Sequence[Domain]) -> list[Reading]:
    """The last turn's readings. Raises `Unreadable`."""
    *earlier, turn = turns
    readings = interpret(turn.question, domains, cache(lambda: _last_reading(earlier, domains)))
    for kind, text in turn.remarks:
        if kind == "reply" and (
            text == turn.voice("declined.otherwise") or text.casefold() in vocabulary().names["no"]
        ):
            raise Unreadable("rejected")
        if kind == "reply":
            chosen = [replace(reading, is_sure=True) for reading in _chosen(text, readings, turn.voice)]
            readings = chosen or interpret(text, domains)
        else:
            follow_up = Voice(language_of(text))("text.follow_up", text=text)
            readings = interpret(follow_up, domains, lambda: readings[0])  # noqa: B023
    return readings


def _chosen(reply: str, readings: list[Reading], say: Voice) -> list[Reading]:
    """The reply is an option, or words that only some of the options hold."""
    options = [option.casefold() for option in options_for(readings, say)]
    said = reply.strip().casefold()
    if said in vocabulary().names["yes"]:
        return readings
    exact = [reading for reading, option in zip(readings, options, strict=True) if option == said]
    return exact[:1] or [
        r for r, option in zip(readings, options, strict=True) if all(word in option for word in said.split())
    ]


def _last_reading(turns: Sequence[Exchange], domains: Sequence[Domain]) -> Reading | Unreadable | None:
    """What a follow-up builds on. It must be what really ran: not a query that the user edited or revised."""
    while turns and not turns[-1].queries:  # A question that was declined changes nothing.
        turns = turns[:-1]
    if not turns:
        return None
    try:
        reading, *others = understand(turns, domains)
    except Unreadable:
        return Unreadable("follow")
    query = reading.request.query
    written = metric_arguments if metric_names(query) else render
    if others or (query and not reading.request.topic and written(query, reading.domain) not in turns[-1].queries):
        return Unreadable("follow")
    return reading
