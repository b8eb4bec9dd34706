"""The graph's state. It holds plain, small values; the records in it are the `to_dict` form of `iquery.records`."""

from dataclasses import dataclass
from typing import Annotated, Literal, NotRequired, Required

from langchain_core.messages import AnyMessage
from langgraph.channels import EphemeralValue
from langgraph.graph.message import add_messages
from typing_extensions import TypedDict  # LangGraph's server cannot read typing's own on Python 3.11.

from iquery.data.limits import DataLimits
from iquery.errors import UsageError
from iquery.models.model import check_model
from iquery.records import Json, TurnStatus
from iquery.text import Language, language_of

NodeWithTools = Literal["decompose", "reason", "efficient_debug", "deep_debug"]
ModelNode = Literal[NodeWithTools, "write_query"]


@dataclass
class Context:
    """The choices of one run. LangGraph forgets them at a pause, so `intake` copies them into state."""

    expert: bool | None = None
    developer: bool | None = None
    confirm: bool | None = None
    careful: bool | None = None
    language: Language | None = None  # Of what is said to the user. None: the question's.
    model: str | None = None

    def __post_init__(self) -> None:
        check_model(self.model)
        if self.language not in (None, "en", "zh"):
            raise UsageError(f'The language is "en" or "zh", and not {self.language!r}.')
        if not isinstance(self.model, str | None):
            raise UsageError("The context's model is a name. Give a LangChain chat model to build_graph.")


class Modes(TypedDict):
    expert: bool
    developer: bool
    confirm: bool
    careful: NotRequired[bool]
    language: NotRequired[Language | None]
    step_by_step: bool
    markdown: bool


class SourceRef(TypedDict):
    """Where a thread's data is, with no password. No `db` means the demo database."""

    db: list[str]
    dictionary: list[str]
    project: str | None
    reading: Json  # The settings that say how its files are read.
    limits: NotRequired[DataLimits]


class TurnInfo(TypedDict):
    id: str
    number: int
    question: str
    asked_at: str
    briefing: str  # The end of the system prompt, fixed for the turn so that each request extends the last.
    parent: int  # The key of the previous turn's record, or 0.
    workspace: str | None  # The workspace's revision as the turn began, where it is known.


class ModelChoice(TypedDict):
    """What was asked for when `model` was chosen, to tell a change of mind from a repeat."""

    option: str | None
    setting: str | None
    switched: bool


class ModelCall(TypedDict):
    id: str
    name: str
    args: Json


class Entry(TypedDict, total=False):
    """One message of the conversation that the model sees, with the graph's bookkeeping."""

    id: Required[str]
    # The user wrote a `question`, `reply` or `feedback`, and the graph an `instruction`.
    kind: Required[Literal["question", "model", "result", "reply", "feedback", "instruction"]]
    text: Required[str]

    # Of the model's message
    calls: list[ModelCall]
    faults: dict[str, str]  # Why a call cannot run, by its id. Fixed on arrival, so that none runs unapproved.
    edited: list[str]  # The ids of the calls that the user changed.
    original: Json  # As its provider sent it, for as long as it can be sent back so.
    cut_off: bool
    written_alone: bool  # Its query comes from `write_query`.
    unsupported: bool  # Of an answer that was checked here: whether it has a figure that no result supports.
    record: Json  # Of an answer: its turn, for later ones to cite, where no store keeps it.

    # Of a result or a reply
    call_id: str
    step: int  # Its position in `steps`.
    plan: list[str]

    # Of feedback and instructions
    said: str  # The user's own words.
    must_call: bool
    awaits_workings: str  # The draft whose workings it asks for.


class Opinion(TypedDict):
    """A second opinion on a draft."""

    basis: list[int]  # The steps that the draft rests on.
    draft: Entry | None  # Out of the transcript until the results have been compared.
    first_step: int  # How many steps and notes there were when it was asked for.
    first_note: int
    replies: list[Json]  # The arguments of each query that was written; empty where a request gave none.
    reply_id: str  # Of the entry that calls them, once all are written.
    error: str


class AskedWith(TypedDict):
    context: Json
    source: SourceRef


class InputState(TypedDict, total=False):
    question: Annotated[str, EphemeralValue]
    messages: Annotated[list[AnyMessage], add_messages]


class AgentInput(InputState, total=False):
    """`IQueryAgent` adds its choices, so that a run killed before `intake` ends resumes as it was asked."""

    asked_with: Annotated[AskedWith, EphemeralValue]


class OutputState(TypedDict, total=False):
    """The conversation as a client should show it, and the latest turn as its record does."""

    messages: Annotated[list[AnyMessage], add_messages]
    thread_id: str
    source: SourceRef
    turn: TurnInfo
    status: TurnStatus | Literal["running"]
    answer: str | None
    pending: Json | None
    steps: list[Json]
    warnings: list[Json]
    figures: list[Json]
    claims: list[Json]
    notes: list[Json]
    notices: list[str]
    plan: list[str]
    model: str
    usage: Json
    retry_at: ModelNode | Literal["call_tool"] | None  # Where a failed turn can be taken up again.


class State(AgentInput, OutputState, total=False):
    # What the model sees
    transcript: list[Entry]  # The latest turn, whole.
    memory: list[list[Entry]]  # The turns that have ended, condensed.
    summary: list[str]  # A line for each turn that has left `memory`.

    # The thread, on this branch
    record: int  # The key of the last ended turn's record, or 0.
    workspace: str | None  # The Python workspace's revision. None stands for the newest on disk.
    last_message: str  # The id of the last of `messages` that the graph has read or written.
    model_choice: ModelChoice
    token_cap: int | None  # Learnt from a server that found a request too long.

    # What the edges read
    modes: Modes
    caller: ModelNode  # The node that last called the model.
    decision: str | None  # The user's, at the pause just left.
    plan_approved: bool  # The user has approved the rest of the plan's code, unseen.
    verdict: Literal["sound", "suspect", "failed", "spent"] | None
    failures_in_a_row: int
    failures: int
    debug_stage: int
    wants_query: bool  # A small model is to be asked for the query alone.
    drafted_query: str  # The one that it wrote among its tools, kept in reserve.
    sent_back: list[str]  # Why a draft has been returned or set aside; each reason counts once.
    opinion: Opinion | None
    closed: bool  # The turn has been recorded.

    retry: Json | None  # Format 1 alone writes it; see `iquery.graph.migration`.


Update = State  # A node returns the keys that it changes.


def turn_language(state: State) -> Language:
    return state["modes"].get("language") or language_of(state["turn"]["question"])
