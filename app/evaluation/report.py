"""What came of each question, and the sums over them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from iquery.records import Json, Record, Usage

Verdict = Literal["correct", "wrong", "declined", "asked", "failed", "no_database", "gold_failed"]
SKIPPED = ("no_database", "gold_failed")


@dataclass
class Score(Record):
    id: str
    db: str
    question: str
    verdict: Verdict
    gold_sql: str | None = None  # None where the data cannot answer the question.
    sql: str | None = None
    answer: str | None = None
    reason: str = ""
    gold_rows: list[list[Any]] = field(default_factory=list)  # The first few of each.
    rows: list[list[Any]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    hardness: str = ""
    usage: Usage = field(default_factory=Usage)
    key: str = ""  # Of all that the outcome depends on. Empty where a later run should try again.

    @property
    def is_miss(self) -> bool:
        return self.verdict not in ("correct", *SKIPPED)


@dataclass
class Totals(Record):
    """`accuracy` is over `answerable` questions, so one that was declined counts against it."""

    questions: int
    answerable: int
    correct: int
    wrong: int
    declined: int
    asked: int
    failed: int
    accuracy: float | None
    accuracy_when_answered: float | None
    unanswerable: int
    unanswerable_declined: int
    no_database: int
    gold_failed: int
    model_calls: int
    input_tokens: int
    output_tokens: int
    tokens_estimated: bool
    seconds: float

    @classmethod
    def of(cls, outcomes: Sequence[Score]) -> "Totals":
        ran = [outcome for outcome in outcomes if outcome.verdict not in SKIPPED]
        answerable = Counter(outcome.verdict for outcome in ran if outcome.gold_sql is not None)
        unanswerable = Counter(outcome.verdict for outcome in ran if outcome.gold_sql is None)
        correct, answered = answerable["correct"], answerable["correct"] + answerable["wrong"]
        return cls(
            questions=len(outcomes),
            answerable=answerable.total(),
            correct=correct,
            wrong=answerable["wrong"],
            declined=answerable["declined"],
            asked=answerable["asked"],
            failed=answerable["failed"],
            accuracy=correct / answerable.total() if answerable else None,
            accuracy_when_answered=correct / answered if answered else None,
            unanswerable=unanswerable.total(),
            unanswerable_declined=unanswerable["correct"],
            no_database=sum(outcome.verdict == "no_database" for outcome in outcomes),
            gold_failed=sum(outcome.verdict == "gold_failed" for outcome in outcomes),
            model_calls=sum(outcome.usage.model_calls for outcome in ran),
            input_tokens=sum(outcome.usage.input_tokens for outcome in ran),
            output_tokens=sum(outcome.usage.output_tokens for outcome in ran),
            tokens_estimated=any(outcome.usage.estimated for outcome in ran),
            seconds=round(sum(outcome.usage.seconds for outcome in ran), 3),
        )


@dataclass
class Report:
    file: Path
    model: str
    outcomes: list[Score]
    results_file: Path
    misses_file: Path
    resumed: int = 0  # Outcomes taken from an earlier run.

    @property
    def summary(self) -> Totals:
        return Totals.of(self.outcomes)

    def by(self, attribute: Literal["db", "hardness"]) -> dict[str, Totals]:
        groups: dict[str, list[Score]] = {}
        for outcome in self.outcomes:
            groups.setdefault(getattr(outcome, attribute), []).append(outcome)
        return {name: Totals.of(outcomes) for name, outcomes in groups.items()}

    def to_dict(self) -> Json:
        return {
            "file": str(self.file),
            "model": self.model,
            **self.summary.to_dict(),
            "resumed": self.resumed,
            "by_database": {name: summary.to_dict() for name, summary in self.by("db").items()},
            "by_hardness": {name: summary.to_dict() for name, summary in self.by("hardness").items() if name},
            "results_file": str(self.results_file),
            "misses_file": str(self.misses_file),
            "misses": [outcome.to_dict() for outcome in self.outcomes if outcome.is_miss],
        }
