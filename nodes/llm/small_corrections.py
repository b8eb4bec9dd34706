"""When a small model is asked to correct its query, what it is told, and what is made of its reply."""

import re
from collections.abc import Sequence

from iquery.checks.sql.suggestions import nearest
from iquery.data.catalog import Catalog
from iquery.nodes.state import State
from iquery.nodes.turn.record import clarified_question
from iquery.nodes.turn.transcript import last_reply
from iquery.records import Step
from iquery.tools.result_text import unfenced

# A sound query has these too. Told to correct one, a small model loosens its filters until some rows come back.
_CAVEATS = {"empty", "empty_range", "zero_or_null", "ties_cut", "truncated", "unchecked"}
_LIST_VALUES = {"unknown_value", "disjoint_keys"}
_TEXT_LITERAL = re.compile(r"'((?:[^']|'')*)'")


def needs_correction(state: State, steps: Sequence[Step]) -> bool:
    """Whether a query that was written alone has failed, or has a kind of fault that is new in this turn."""
    reply = last_reply(state["transcript"])
    if not reply.get("written_alone") or reply.get("edited"):
        return False
    *earlier, last = steps
    return last.status == "error" or bool(_kinds([last]) - _kinds(earlier) - _CAVEATS)


def fault_in(step: Step) -> str:
    faults = [finding.message for finding in step.warnings if finding.kind not in _CAVEATS]
    return "\n".join(faults) or unfenced(step.output).removeprefix("Error: ")


def with_stored_spellings(query: str, steps: Sequence[Step], catalog: Catalog) -> str:
    """Told of a value's case or padding, a small model often sees no difference, and writes it as before."""

    def respelt(literal: re.Match[str]) -> str:
        text = literal[1].replace("''", "'")
        for step in steps:
            if any(finding.kind == "unknown_value" and literal[0] in finding.message for finding in step.warnings):
                matches = catalog.find_values(text, list(catalog.tables_read(catalog.source.parse(step.code).tree)))
                stored = {match.value for match in matches if _folded(match.value) == _folded(text)}
                if len(stored) == 1:
                    return "'" + stored.pop().replace("'", "''") + "'"
        return literal[0]

    return _TEXT_LITERAL.sub(respelt, query)


def swaps_a_value(query: str, steps: Sequence[Step], state: State) -> bool:
    """Told that a value is missing, a small model may take any that the warning lists, and answer another question."""
    if not _kinds(steps) & _LIST_VALUES:
        return False
    before = {text for step in steps for text in _values_in(step.code)}
    asked = " ".join(clarified_question(state)).casefold()
    unasked = (text for text in _values_in(query) if not re.search(rf"(?<![a-z\d]){re.escape(text)}(?![a-z\d])", asked))
    return any(not any(nearest(old, [text]) for old in before) for text in unasked)


def _kinds(steps: Sequence[Step]) -> set[str]:
    return {finding.kind for step in steps for finding in step.warnings}


def _values_in(query: str) -> list[str]:
    """Patterns such as '*[0-9]*' are no values."""
    texts = (_folded(text.strip("%")) for text in _TEXT_LITERAL.findall(query))
    return [text for text in texts if text and "[" not in text]


def _folded(text: str) -> str:
    return text.strip().casefold()
