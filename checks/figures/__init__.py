"""An answer's figures, workings and claims, held against the results. docs/figures.md has the rules."""

from iquery.checks.figures.check import CheckedAnswer, check_answer
from iquery.checks.figures.feedback import faults_in, with_workings
from iquery.checks.figures.provenance import steps_quoted
from iquery.checks.figures.restate import restate_answer

__all__ = ["CheckedAnswer", "check_answer", "faults_in", "restate_answer", "steps_quoted", "with_workings"]
