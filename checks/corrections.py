"""Whether a later step did again the work that a finding is about."""

import re

from iquery.data.sources.query import tables_in, tree_of
from iquery.records import Finding, Step

_FILTERS = re.compile(r"\b(?:where|case|having|join|except|if)\b|==|\.isin\(", re.I)
_ABOUT_A_FILTER = (
    "unknown_value",
    "null_in_not_in",
    "nulls_dropped",
    "equals_null",
    "or_precedence",
    "partial_exclusion",
    "last_day_lost",
    "float_equality",
    "empty_range",
    "empty",
)


def corrects(later: Step, is_cited: bool, step: Step, finding: Finding) -> bool:
    if finding.kind == "truncated" or (later.args.get("df_name") or 0) == step.args.get("df_name"):
        return True
    if finding.kind in _ABOUT_A_FILTER and not (is_cited or _FILTERS.search(later.code)):
        return False  # It only looked around, as at which values there are.
    if subjects := {name.casefold() for name in finding.columns} & _words(step.code):
        return bool(subjects & _words(later.code))
    same_tables = later.language == "python" or bool(_tables(step) & _tables(later))
    if finding.kind != "empty":
        return same_tables
    causes = [other for other in step.warnings if other.kind in _ABOUT_A_FILTER and other is not finding]
    if causes:
        return all(corrects(later, is_cited, step, cause) for cause in causes)
    return same_tables and (bool(_FILTERS.search(later.code)) or len(later.rows) != 1)


def _words(code: str) -> set[str]:
    return set(re.findall(r"\w+", code.casefold()))


def _tables(step: Step) -> set[str]:
    tree = tree_of(step.code, step.dialect) if step.language == "sql" else None
    return {table.name.casefold() for table in tables_in(tree)} if tree else set()
