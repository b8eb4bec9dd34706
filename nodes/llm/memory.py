"""What the model still sees of past turns. Whole turns come and go, so no call is ever parted from its result."""

from collections.abc import Sequence
from dataclasses import dataclass

from iquery.checks.figures import steps_quoted
from iquery.models.tokens import estimate_tokens
from iquery.nodes.state import Entry, State
from iquery.nodes.turn.transcript import model_entry
from iquery.records import Figure
from iquery.text import one_line, shorten
from iquery.tools.result_text import abridge

CANCELLED = "(The user cancelled this request.)"
EXCERPT_CHARS = 500
_SUMMARY_TOKENS = 1500


@dataclass(frozen=True)
class Memory:
    summary: list[str]
    turns: list[list[Entry]]

    @property
    def entries(self) -> list[Entry]:
        return [entry for turn in self.turns for entry in turn]

    def fold(self, count: int, budget: int) -> "Memory":
        """Turn the oldest turns into a line each. The summary may take a tenth of the budget; its oldest lines go."""
        lines = [*self.summary, *(summary_line(turn[0]["text"], turn[-1]["text"]) for turn in self.turns[:count])]
        while lines[1:] and estimate_tokens("\n".join(lines)) > min(_SUMMARY_TOKENS, budget // 10):
            del lines[0]
        return Memory(lines, self.turns[count:])


def memory_of(state: State) -> Memory:
    return Memory(state["summary"], state["memory"])


def summary_line(question: str, answer: str) -> str:
    return f"- {shorten(one_line(question), 120)} => {shorten(one_line(answer), 120)}"


def condensed_turn(state: State) -> list[Entry]:
    """The ended turn's question, the calls that led somewhere with an excerpt of each result, and its answer."""
    question, *rest = state["transcript"]
    lasting = {entry["call_id"] for entry in rest if _lasts(entry, state)}
    kept = [question]
    for entry in rest:
        if calls := [call for call in entry.get("calls", ()) if call["id"] in lasting]:
            kept.append(model_entry("", calls))
        elif entry.get("call_id") in lasting:
            kept.append(entry)
    return [*with_excerpts(kept, EXCERPT_CHARS), _ending(state)]


def with_excerpts(entries: Sequence[Entry], chars: int) -> list[Entry]:
    """With each step's result cut to that length."""
    return [
        {**entry, "text": abridge(entry["text"], chars)} if "step" in entry and len(entry["text"]) > chars else entry
        for entry in entries
    ]


def _lasts(entry: Entry, state: State) -> bool:
    if "step" not in entry:
        return entry["kind"] == "reply"
    step = state["steps"][entry["step"]]
    return step["status"] == "ok" and not (step["tool"] == "sql_inter" and _superseded(entry["step"], state))


def _superseded(position: int, state: State) -> bool:
    """A query that a later one replaced, after a warning or the user's feedback."""
    if position in steps_quoted([Figure.from_dict(figure) for figure in state["figures"]]):
        return False
    if state["steps"][position].get("second_opinion"):
        return True
    last_good = max(index for index, other in enumerate(state["steps"]) if other["status"] == "ok")
    corrected = any(warning not in state["warnings"] for warning in state["steps"][position]["warnings"])
    revised = any(note["kind"] == "feedback" and position < note["after_steps"] <= last_good for note in state["notes"])
    return position < last_good and (corrected or revised)


def _ending(state: State) -> Entry:
    text = state["answer"] or CANCELLED
    if state["status"] == "failed":
        text = f"(No answer. {shorten(text.partition(chr(10))[0], 300)})"
    unsupported = any(warning["kind"] == "unsupported_number" for warning in state["warnings"])
    return {**model_entry(text), "unsupported": unsupported}
