"""What saved queries need to know of a turn and its thread."""

from collections.abc import Sequence

from iquery.checks.figures import steps_quoted
from iquery.data.saved.meaning import EarlierTurn
from iquery.nodes.state import Entry
from iquery.records import Step, Turn


def sole_query(turn: Turn) -> Step | None:
    """The one query that the answer rests on, where it rests on no other step."""
    ran = list(turn.results().values())
    behind = [turn.steps[position] for position in steps_quoted(turn.figures)] or ran[-1:]
    return behind[0] if len(behind) == 1 and all(step.tool == "sql_inter" for step in ran) else None


def question_as_meant(turn: Turn) -> str:
    """With the user's later words, since the query answers those too, and must not run for the bare question."""
    added = "; ".join(note.text for note in turn.notes if note.kind in ("reply", "feedback"))
    return f"{turn.question} ({added})" if added else turn.question


def earlier_turns(summary: Sequence[str], memory: Sequence[Sequence[Entry]]) -> list[EarlierTurn]:
    """The earlier turns, as the model saw them."""
    found = [EarlierTurn(line) for line in summary]
    for turn in memory:
        calls = [call for entry in turn for call in entry.get("calls", ()) if call["name"] != "search_schema"]
        queries = [call["args"]["sql_query"] for call in calls if call["name"] == "sql_inter"]
        text = "\n".join([*(entry["text"] for entry in turn), *queries])
        found.append(EarlierTurn(text, queries if len(queries) == len(calls) else ()))
    return found
