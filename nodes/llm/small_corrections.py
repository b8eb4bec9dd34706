"""When a small model is asked to correct its query, what it is told, and what is made of its reply."""

import re
from collections.abc import Sequence
from itertools import chain

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from iquery.checks.sql.suggestions import nearest
from iquery.data.catalog import Catalog
from iquery.errors import ToolError
from iquery.nodes.state import State
from iquery.nodes.turn.transcript import last_reply
from iquery.records import Finding, Step
from iquery.tools.result_text import unfenced

# A sound query has these too. Told to correct one, a small model loosens its filters until some rows come back.
_CAVEATS = {"empty", "empty_range", "zero_or_null", "ties_cut", "truncated", "unchecked"}
_LIST_VALUES = {"unknown_value", "disjoint_keys"}
_QUOTED = re.compile(r"""'((?:[^']|'')*)'|"([^"]*)\"""")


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
    warned = {name.casefold() for finding in _findings(steps, {"unknown_value"}) for name in finding.columns}
    if not warned:
        return query
    dialect = catalog.source.dialect or None
    try:
        tables = list(catalog.tables_read(catalog.source.parse(query).tree))
        tree = sqlglot.parse_one(query, dialect)  # The guard's own tree has its positions shifted.
    except (ToolError, SqlglotError):
        return query
    texts = (each for each in tree.find_all(exp.Literal) if each.is_string and "start" in each.meta)
    for text in sorted(texts, key=lambda each: -each.meta["start"]):
        column = text.parent.this if isinstance(text.parent, exp.EQ | exp.NEQ | exp.In) else None
        if isinstance(column, exp.Column) and (name := column.name.casefold()) in warned:
            alike = (match for match in catalog.find_values(text.name, tables) if match.column.casefold() == name)
            if len(stored := {match.value for match in alike if _folded(match.value) == _folded(text.name)}) == 1:
                respelt = exp.Literal.string(stored.pop()).sql(dialect)
                query = query[: text.meta["start"]] + respelt + query[text.meta["end"] + 1 :]
    return query


def swaps_a_value(query: str, steps: Sequence[Step], catalog: Catalog, question: str) -> bool:
    """Told that a value is missing, a small model may take any that the warning lists, and answer another question."""
    listed = {text for finding in _findings(steps, _LIST_VALUES) for text in _values_in(finding.message)}
    before = {text for step in steps for text in _values_in(step.code)}

    def was_meant(text: str) -> bool:
        labels = (column.value_labels.items() for table in catalog.tables for column in table.columns)
        names = [text, *(name for value, names in chain(*labels) if _folded(value) == text for name in names)]
        is_asked = re.search(rf"(?<![a-z\d]){re.escape(text)}(?![a-z\d])", question.casefold())
        return bool(is_asked) or any(nearest(old, names) for old in before)

    return not all(map(was_meant, _values_in(query) & listed - before))


def _findings(steps: Sequence[Step], kinds: set[str]) -> list[Finding]:
    return [finding for step in steps for finding in step.warnings if finding.kind in kinds]


def _kinds(steps: Sequence[Step]) -> set[str]:
    return {finding.kind for step in steps for finding in step.warnings}


def _values_in(text: str) -> set[str]:
    return {_folded((one or other).replace("''", "'").strip("%")) for one, other in _QUOTED.findall(text)} - {""}


def _folded(text: str) -> str:
    return text.strip().casefold()
