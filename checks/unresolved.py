"""Which of a turn's findings still bear on its answer."""

import re
from collections.abc import Sequence

from iquery.checks.figures import steps_quoted
from iquery.records import Figure, Finding, Step

_TABLE_READ = re.compile(r"\b(?:from|join)\s+([\w.\"`\[\]]+)", re.I)
_FILTERS = re.compile(r"\b(?:where|case|having|join|except|if)\b|==|\.isin\(", re.I)
_ABOUT_A_FILTER = ("unknown_value", "null_in_not_in", "empty")


def unresolved_warnings(steps: Sequence[Step], figures: Sequence[Figure]) -> list[Finding]:
    """A finding stands if the answer draws on its step, or if no later step did that work again."""
    cited = steps_quoted(figures)
    unresolved: list[Finding] = []
    for position, step in enumerate(steps):
        if step.status != "ok" or not step.warnings:
            continue
        users = _users_of(position, steps)
        rests_on_it = position in cited or any(user in cited or steps[user].files for user in users)
        later = [
            (steps[other], other in cited)
            for other in range(max([position, *users]) + 1, len(steps))
            if steps[other].status == "ok" and steps[other].language != "json"
        ]
        for finding in step.warnings:
            corrected = any(_corrects(other, is_cited, step, finding) for other, is_cited in later)
            if (rests_on_it or not corrected) and finding not in unresolved:
                unresolved.append(finding)
    return unresolved


def _users_of(position: int, steps: Sequence[Step]) -> list[int]:
    """The code that worked on an extracted frame, or on what was made from it, before it was extracted anew."""
    frame = steps[position].args.get("df_name")
    names = {frame} if frame else set()
    users = []
    for other, step in enumerate(steps[position + 1 :], position + 1):
        if step.status != "ok":
            continue
        names.discard(step.args.get("df_name"))
        if step.language == "python":
            made = set(re.findall(r"^\s*(\w+)\s*=(?!=)", step.code, re.M))
            used = set(re.findall(r"\w+", step.code))
            if (names - made) & used or frame in names & used:
                users.append(other)
                names |= made
            else:
                names -= made
    return users


def _corrects(later: Step, is_cited: bool, step: Step, finding: Finding) -> bool:
    if finding.kind == "truncated" or (later.args.get("df_name") or 0) == step.args.get("df_name"):
        return True
    if finding.kind in _ABOUT_A_FILTER and not (is_cited or _FILTERS.search(later.code)):
        return False  # It only looked around, as at which values there are.
    if subjects := {name.casefold() for name in finding.columns} & _words(step.code):
        return bool(subjects & _words(later.code))
    same_tables = later.language == "python" or bool(_tables(step.code) & _tables(later.code))
    if finding.kind != "empty":
        return same_tables
    causes = [other for other in step.warnings if other.kind in _ABOUT_A_FILTER and other is not finding]
    if causes:
        return all(_corrects(later, is_cited, step, cause) for cause in causes)
    return same_tables and (bool(_FILTERS.search(later.code)) or len(later.rows) != 1)


def _words(code: str) -> set[str]:
    return set(re.findall(r"\w+", code.casefold()))


def _tables(sql: str) -> set[str]:
    return {name.rpartition(".")[2].strip('"`[]').casefold() for name in _TABLE_READ.findall(sql)}
