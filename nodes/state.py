"""The graph's state. It holds plain, small values; the records in it are the `to_dict` form of `iquery.records`."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from langchain_core.messages import AnyMessage
from langgraph.channels import EphemeralValue
from langgraph.graph.message import add_messages
from typing_extensions import TypedDict  # LangGraph's server cannot read typing's own on Python 3.11.

from iquery.records import Json, TurnStatus

Update = dict[str, Any]
ModelNode = Literal["decompose", "reason", "efficient_debug", "deep_debug"]


@dataclass
class Context:
    """The choices of one run. LangGraph forgets them at a pause, so `intake` copies them into state."""

    expert: bool | None = None
    developer: bool | None = None
    confirm: bool | None = None
    model: str | None = None


class Modes(TypedDict):
    expert: bool
    developer: bool
    confirm: bool
    step_by_step: bool
    markdown: bool


class SourceRef(TypedDict):
    """Where a thread's data is, with no password. No `db` means the demo database."""

    db: list[str]
    dictionary: list[str]
    project: str | None
    reading: dict[str, str]  # The settings that say how its files are read.


class TurnInfo(TypedDict):
    id: str
    number: int
    question: str
    asked_at: str
    briefing: str  # The end of the system prompt, fixed for the turn so that each request extends the last.


class ModelChoice(TypedDict):
    """What was asked for when `model` was chosen, to tell a change of mind from a repeat."""

    option: str | None
    setting: str | None
    switched: bool


class Retry(TypedDict):
    """How a failed turn is taken up again."""

    node: str
    messages: list[AnyMessage]


class InputState(TypedDict, total=False):
    question: Annotated[str, EphemeralValue]
    messages: Annotated[list[AnyMessage], add_messages]


class AdmittedInput(InputState, total=False):
    """What `DurableGraph` adds to the input, so that a run killed before `intake` ends is resumed as it was asked."""

    asked_with: Annotated[Json, EphemeralValue]  # The `Context`, and the `SourceRef`.


class State(AdmittedInput):
    # The thread
    source: SourceRef
    summary: list[str]  # A line for each turn that has left `messages`.
    model_choice: ModelChoice
    token_cap: int | None  # Learnt from a server that found a request too long.

    # The turn, as its record shows it
    turn: TurnInfo
    modes: Modes
    status: TurnStatus | Literal["running"]
    answer: str | None
    pending: Json | None
    steps: list[Json]
    warnings: list[Json]
    figures: list[Json]
    notes: list[Json]
    notices: list[str]
    plan: list[str]
    model: str
    usage: Json

    # What the edges read
    caller: ModelNode  # The node that last called the model.
    decision: str | None  # The user's, at the pause just left.
    verdict: Literal["sound", "suspect", "failed", "spent"] | None
    failures_in_a_row: int
    failures: int
    debug_stage: int
    sent_back: list[str]  # Why `answer` has returned a draft; each reason counts once.
    retry: Retry | None
    closed: bool  # The turn has been recorded.
