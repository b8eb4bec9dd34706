"""Accuracy on a set of questions with gold queries."""

from iquery.app.evaluation.report import Outcome, Report, Summary
from iquery.app.evaluation.run import evaluate

__all__ = ["Outcome", "Report", "Summary", "evaluate"]
