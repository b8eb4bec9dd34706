"""Rules about a result or an answer. None of them calls a model."""

from iquery.checks.figures.trace import trace_figures
from iquery.checks.results import check_query, findings_text
from iquery.checks.standing import standing_warnings

__all__ = ["check_query", "findings_text", "standing_warnings", "trace_figures"]
