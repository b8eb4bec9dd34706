"""Rules about a result or an answer. None of them calls a model."""

from iquery.checks.figures import check_answer
from iquery.checks.results import check_query, check_step, findings_text
from iquery.checks.unresolved import unresolved_warnings

__all__ = ["check_answer", "check_query", "check_step", "findings_text", "unresolved_warnings"]
