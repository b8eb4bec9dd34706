"""The records that every layer shares. `to_dict` gives what `--json` prints and what the store keeps."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, Self, cast

from iquery.errors import UsageError
from iquery.text import Language, shorten

if TYPE_CHECKING:
    import pandas as pd
    from pydantic import TypeAdapter

Json = dict[str, Any]
TurnStatus = Literal["answered", "waiting", "declined", "failed", "cancelled"]
PauseKind = Literal["clarification", "plan", "code", "answer", "model_failure"]
NoteKind = Literal["reasoning", "plan", "clarification", "reply", "draft", "feedback", "debug", "decision"]
Origin = Literal["step", "question", "dictionary", "earlier", "arithmetic", "unsupported"]
CellKind = Literal["cell", "sum", "mean", "min", "max", "count", "rows"]
ClaimKind = Literal["direction", "extreme", "label", "name", "base"]

MODES = ("expert", "confirm", "developer", "careful")
_CODE_ARGUMENTS = {"sql_query": "sql", "py_code": "python"}


@dataclass
class Record:
    def to_dict(self: Self) -> Json:
        return cast(Json, self._adapter().dump_python(self))

    @classmethod
    def from_dict(cls, stored: Json) -> Self:
        """A field that `stored` lacks takes its default, so records of an earlier release still open."""
        return cls._adapter().validate_python(stored)

    @classmethod
    @cache
    def _adapter(cls) -> "TypeAdapter[Self]":
        from pydantic import TypeAdapter

        return TypeAdapter(cls)


@dataclass
class Finding(Record):
    """A warning from a check, such as `unknown_value`."""

    kind: str
    message: str  # In the thread's language, and for reading only.
    columns: list[str] = field(default_factory=list)  # Those that it is about, by name.


@dataclass
class Merge(Record):
    """A pandas merge that repeated the rows of one of its two frames."""

    line: int
    columns: list[str] | None  # That frame's, as the result names them. None where it could not be told.
    keys: list[str] = field(default_factory=list)
    told_apart_by: list[str] = field(default_factory=list)  # The other frame's columns that differ in each repeat.


@dataclass
class EngineWarning(Record):
    """What the database itself said of a query that it ran."""

    code: int
    message: str


@dataclass
class Call(Record):
    """A tool and its arguments."""

    tool: str
    args: Json
    sql: str = field(default="", kw_only=True)  # What a call for metrics compiles to.

    @property
    def code_argument(self) -> str | None:
        """The argument that holds SQL or Python, where there is one."""
        return next((name for name in _CODE_ARGUMENTS if isinstance(self.args.get(name), str)), None)

    @property
    def language(self) -> str:
        return _CODE_ARGUMENTS.get(self.code_argument or "", "sql" if self.sql else "json")

    @property
    def heading(self) -> str:
        """The tool, with the arguments that `code` leaves out."""
        others = {
            name: value for name, value in self.args.items() if name != self.code_argument and self.language != "json"
        }
        return " ".join([self.tool, *(f"{name}={value}" for name, value in others.items())])

    @property
    def code(self) -> str:
        """The SQL or Python; for any other tool, its arguments as JSON."""
        return (
            self.args[self.code_argument]
            if self.code_argument
            else self.sql or json.dumps(self.args, ensure_ascii=False)
        )


@dataclass
class Step(Call):
    """A call that ran. `output` is what the model was told; `rows` hold plain values (see `iquery.values`)."""

    status: Literal["ok", "error", "refused"] = "ok"
    output: str = ""
    columns: list[str] = field(default_factory=list)
    rows: list[list[Any]] = field(default_factory=list)
    row_count: int | None = None  # Of the whole result; None where it was cut before the end.
    truncated: bool = False
    files: list[str] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    engine_warnings: list[EngineWarning] = field(default_factory=list)
    dialect: str | None = None  # Of a query that ran, as sqlglot names it.
    id: str = ""
    plan_step: int | None = None
    revision: str = ""  # Of the Python workspace after it, where it used one.
    seconds: float = 0.0
    merges: list[Merge] = field(default_factory=list)
    second_opinion: bool = False  # Written to check another step's result.
    types: list[str] = field(default_factory=list)  # Of a query's columns, as `iquery.values.type_name` gives them.
    notes: list[str] = field(default_factory=list)  # How a metric's filter was read, where that is not plain.

    read_frame = cast("Callable[..., pd.DataFrame] | None", None)  # No field: the agent that returns it sets this.

    def to_frame(self) -> "pd.DataFrame":
        """The whole result, however long, with its types."""
        if self.status != "ok" or not self.columns:
            raise UsageError(f"This step gave no table. Its output was: {shorten(self.output, 300)}")
        if self.read_frame is None:
            raise UsageError("This step is a copy. Take it from the agent: agent.thread(id).turns[n].steps[m]")
        return self.read_frame(self)

    def __getstate__(self) -> Json:
        return {name: value for name, value in vars(self).items() if name != "read_frame"}


@dataclass
class Cell(Record):
    """A place in a result that a figure rests on: one cell, or what a whole column comes to."""

    step: int  # Position in its turn's `steps`, from 0.
    column: str
    value: float
    row: int | None = None  # Position in the step's `rows`; None for a whole column.
    label: Json = field(default_factory=dict)  # The values that tell the row from the others, by column.
    of: CellKind = "cell"
    test: str = ""  # The "> 40" of count(column > 40).
    turn: int | None = None  # The number of an earlier turn; None for the figure's own.
    printed: bool = False  # Code printed it: `row` is a line of the output, and `column` counts that line's numbers.


@dataclass
class Figure(Record):
    """A number in an answer, and where it came from. Turns stored in format 1 have the first four fields only."""

    text: str
    origin: Origin
    steps: list[int] = field(default_factory=list)  # Positions in the turn's `steps`, from 0.
    how: str = ""  # Such as "1869 / 7043".
    start: int | None = None  # answer[start:end] is `text`.
    end: int | None = None
    cells: list[Cell] = field(default_factory=list)
    formula: str = ""  # Over `cells`, such as "{0} / {1}".
    scale: float = 1  # The number written is the formula's value times this, rounded to `decimals`.
    decimals: int = 0
    reason: str = ""  # Why it is unsupported.


@dataclass
class Claim(Record):
    """Words of an answer that the results contradict."""

    text: str
    start: int
    end: int
    kind: ClaimKind
    reason: str  # What the results do say.


@dataclass
class Effect(Record):
    """A segment's part in a change. `before` and `after` are the metric within it. The last four are a ratio's."""

    segment: Json = field(default_factory=dict)  # Empty for the rows that are in no segment.
    before: float | None = None
    after: float | None = None
    effect: float = 0.0
    overlaps: bool = False  # Some of its rows are in an earlier segment, and are counted only there.
    rate: float | None = None  # The part of the effect that goes with the segment's own ratio.
    mix: float | None = None  # The part that goes with its share of the denominator.
    share_before: float | None = None
    share_after: float | None = None


@dataclass
class Reversal(Record):
    """Simpson's paradox: within each value of `column`, a ratio moved against the whole."""

    column: str
    rate: float
    mix: float


@dataclass
class Explanation(Step):
    """Why a metric changed. As a step, its output is the words, its rows the table and its file the chart."""

    before: float | None = None
    after: float | None = None
    change: float = 0.0
    causes: list[Effect] = field(default_factory=list)  # The likeliest first. No row is in two of them.
    rest: Effect = field(default_factory=Effect)
    verdict: Literal["segments", "everywhere", "noise", "unchanged"] | None = None
    simpsons_paradox: Reversal | None = None
    tried: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # Why, by column.
    narrowed: bool = False  # Combinations were tried among the most notable columns and values only.


@dataclass
class Note(Record):
    """What was said on the way to an answer. It stays in the record, and leaves the model's context."""

    kind: NoteKind
    text: str
    after_steps: int = 0  # How many of the turn's steps had run.


@dataclass
class Pending(Record):
    """What a paused turn waits for."""

    id: str
    kind: PauseKind
    content: str
    decisions: list[str]
    options: list[str] = field(default_factory=list)  # Of a clarification.
    calls: list[Call] = field(default_factory=list)  # Of a code pause.
    reason: str = ""  # Why approval is needed, where no mode asked for it.


@dataclass
class Usage(Record):
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False  # The endpoint reported no counts, so these are iQuery's own.
    seconds: float = 0.0


@dataclass
class Turn(Record):
    """One question, and all that came of it."""

    thread_id: str
    status: TurnStatus
    answer: str | None = None
    pending: Pending | None = None
    steps: list[Step] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    model: str = ""
    usage: Usage = field(default_factory=Usage)
    question: str = ""
    number: int = 0
    asked_at: str = ""
    plan: list[str] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    resumable: bool = False  # It failed or was cut short, and `resume` can take it up.
    claims: list[Claim] = field(default_factory=list)

    def results(self) -> dict[int, Step]:
        """The steps that an answer may rest on, by position. A second opinion is one only where a figure cites it."""
        cited = {position for figure in self.figures for position in figure.steps}
        ran = ((at, step) for at, step in enumerate(self.steps) if step.status == "ok" and step.tool != "search_schema")
        return {at: step for at, step in ran if at in cited or not step.second_opinion}


@dataclass
class Summary(Record):
    """The findings of a whole thread. Its figures count the thread's steps, across turns."""

    text: str
    figures: list[Figure] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    model: str = ""
    claims: list[Claim] = field(default_factory=list)


@dataclass
class Thread(Record):
    """A conversation. `db` and `dictionary` name its source, and hold no password."""

    id: str
    title: str = ""
    status: str = ""
    updated_at: str = ""
    turn_count: int = 0
    project: str | None = None
    db: list[str] = field(default_factory=list)
    dictionary: list[str] = field(default_factory=list)
    reading: dict[str, Any] = field(default_factory=dict)  # The settings that say how its files are read.
    turns: list[Turn] = field(default_factory=list)  # Empty in a listing, as are the next two.
    modes: list[str] = field(default_factory=list)  # Those of `MODES` that its last turn ran in.
    language: Language | None = None  # Where one was chosen for its last turn.
    limits: Json = field(default_factory=dict)  # What is kept from the model.
