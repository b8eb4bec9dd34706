"""Repeats the turns of a script, one by one, and says what has changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from iquery.app.reports.labels import Labels
from iquery.app.rerun.changes import Change, changes_between, new_labels, outdated_texts
from iquery.app.rerun.dates import Replacements, fixed_dates
from iquery.app.rerun.rewording import reworded
from iquery.app.rerun.steps import StepRunner
from iquery.checks import unresolved_warnings
from iquery.checks.figures import restate_answer
from iquery.errors import ModelError
from iquery.graph.writing import TurnWriter
from iquery.models.model import Model
from iquery.nodes.state import SourceRef
from iquery.records import Claim, Finding, Record, Step, Turn
from iquery.text import one_line, shorten
from iquery.tools.result_text import unfenced

_MOST_NAMED = 12
_NOT_SETTLED_BY_A_RERUN = ("disagreement", "not_run")


@dataclass
class Rerun(Record):
    """It has failed if any of its turns has."""

    thread_id: str
    rerun_of: str
    status: Literal["answered", "failed"] = "answered"
    turns: list[Turn] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)

    @property
    def answer(self) -> str | None:
        """The last turn's, as `ask` would give it."""
        return self.turns[-1].answer

    @property
    def warnings(self) -> list[Finding]:
        """Of every turn."""
        return [warning for turn in self.turns for warning in turn.warnings]


@dataclass
class Rerunner:
    result: Rerun
    writer: TurnWriter
    runner: StepRunner
    replacements: Replacements
    say: Labels
    reference: str  # The dictionary and the documents.
    reworder: Model | None

    def repeat(self, old: Turn, source: SourceRef, notices: list[str]) -> None:
        self.writer.begin(old.question, source, old.model)
        steps = [self.runner.run(step) for step in old.steps]
        turn = Turn(self.result.thread_id, "answered", None, steps=steps, model=old.model, question=old.question)
        turn.number, turn.plan, turn.notices = old.number, old.plan, notices
        turn.notes = [note for note in old.notes if note.kind in ("clarification", "reply")]
        if failed := [(at, step) for at, step in self._numbered(steps) if step.status != "ok" and not step.warnings]:
            number, step = failed[0]
            turn.status = self.result.status = "failed"
            turn.answer = self.say("step_failed", number, shorten(one_line(unfenced(step.output)), 600))
        else:
            turn = self._answered(old, turn)
        self.writer.conclude(turn)
        self.writer.close()
        self.result.turns.append(turn)

    def _answered(self, old: Turn, turn: Turn) -> Turn:
        say, earlier = self.say, self.result.turns
        language = self.writer.state["modes"].get("language")
        checked = restate_answer(old, turn.steps, earlier=earlier, reference=self.reference, language=language)
        turn.answer, turn.figures, turn.claims = checked.text, checked.figures, checked.claims
        turn.warnings = [*unresolved_warnings(turn.steps, turn.figures), *checked.warnings]
        for start, text, column, now in dict.fromkeys(outdated_texts(old, turn)):
            turn.claims.append(Claim(text, start, start + len(text), "label", reason := say("now", column, now, text)))
            turn.warnings.append(Finding("wrong_claim", reason))
        if joined := list(new_labels(old, turn)):
            turn.warnings.append(Finding("new_rows", say("new_rows", self._some(joined))))
        self.result.changes += (changes := changes_between(old, turn))
        if lost := [change.label for change in changes if change.after is None]:
            turn.warnings.append(Finding("lost_label", say("lost", self._some(lost))))

        origin = say("again", self.result.rerun_of, old.asked_at[:10])
        if self.reworder and (joined or checked.warnings or turn.claims):
            try:
                turn = reworded(turn, earlier, self.reworder, self.reference)
                origin = say("reworded", self.result.rerun_of, turn.model)
            except ModelError as error:
                turn.notices.append(say("not_reworded", error))
        moves = [f"{change.label} {change.before} → {change.after or say('gone')}" for change in changes]
        turn.notices += [origin, say("moved", self._some(moves))] if moves else [origin]
        turn.notices += [say("unmoved")] if not moves and any(figure.cells for figure in old.figures) else []
        turn.warnings += self._caveats(turn)
        doubts = (warning for warning in old.warnings if warning.kind in _NOT_SETTLED_BY_A_RERUN)
        turn.warnings += [
            Finding(each.kind, say("at_first", each.message.removeprefix(say("at_first", "")))) for each in doubts
        ]
        return turn

    def _caveats(self, turn: Turn) -> Iterator[Finding]:
        for number, step in self._numbered(turn.steps):
            if step.status != "ok":  # It was held back.
                yield from step.warnings
            elif dates := [date for date in fixed_dates(step) if not self.replacements.is_new(date)]:
                yield Finding("fixed_date", self.say("fixed_date", number, self._some(dates)))
        for month in self.replacements.old_months(f"{turn.question} {turn.answer}"):
            yield Finding("fixed_date", self.say("old_month", month))

    def _numbered(self, steps: Sequence[Step]) -> Iterator[tuple[int, Step]]:
        """Through the whole thread, as in a report."""
        return enumerate(steps, 1 + sum(len(turn.steps) for turn in self.result.turns))

    def _some(self, texts: Sequence[str]) -> str:
        more = [self.say("more", len(texts) - _MOST_NAMED)] if len(texts) > _MOST_NAMED else []
        return self.say("semicolon").join([*texts[:_MOST_NAMED], *more])
