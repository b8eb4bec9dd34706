"""Accuracy on a set of questions with gold queries."""

from iquery.app.evaluation.report import Report, Score, Totals
from iquery.app.evaluation.run import evaluate

__all__ = ["Report", "Score", "Totals", "evaluate"]
