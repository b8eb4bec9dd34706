"""`query_metrics` and `explain_change`. Both can always run, but the model is told of each only where it may help."""

from iquery.tools.metrics.explain import explain_change_tool, explanation_of
from iquery.tools.metrics.query import as_texts, metrics_step, query_metrics_tool

__all__ = ["as_texts", "explain_change_tool", "explanation_of", "metrics_step", "query_metrics_tool"]
