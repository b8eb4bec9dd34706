"""Which of a turn's findings still bear on its answer."""

from collections.abc import Sequence

from iquery.checks.corrections import corrects
from iquery.checks.figures import steps_quoted
from iquery.checks.python.variables import users_of
from iquery.records import Figure, Finding, Step


def unresolved_warnings(steps: Sequence[Step], figures: Sequence[Figure]) -> list[Finding]:
    """A finding stands if the answer draws on its step, or if no later step did that work again."""
    cited = steps_quoted(figures)
    unresolved: list[Finding] = []
    for position, step in enumerate(steps):
        if step.status != "ok" or not step.warnings:
            continue
        users = users_of(position, steps)
        rests_on_it = position in cited or any(user in cited or steps[user].files for user in users)
        later = [
            (steps[other], other in cited)
            for other in range(max([position, *users]) + 1, len(steps))
            if steps[other].status == "ok" and steps[other].language != "json"
        ]
        for finding in step.warnings:
            corrected = any(corrects(other, is_cited, step, finding) for other, is_cited in later)
            if (rests_on_it or not corrected) and finding not in unresolved:
                unresolved.append(finding)
    return unresolved
