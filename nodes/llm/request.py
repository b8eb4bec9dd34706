"""The messages of one model call, made to fit the token budget."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage

from iquery.data.dataset import Dataset
from iquery.data.describe import SchemaContext, schema_context
from iquery.errors import ContextTooLong
from iquery.models.model import Model
from iquery.models.originals import within_budget
from iquery.models.tokens import fits, has_tokenizer, request_tokens
from iquery.nodes.llm.memory import EXCERPT_CHARS, Memory, memory_of, with_excerpts
from iquery.nodes.runtime import Run
from iquery.nodes.state import Entry, State
from iquery.nodes.turn.steps import load_step
from iquery.nodes.turn.transcript import as_message, latest_results, queries_in
from iquery.prompts.system import instructions, joined, section
from iquery.records import Json
from iquery.tools.python.tool import installed_libraries

_FIXED_TOKENS = 1500  # The instructions, the tools, and room for a question and a result.
_SCHEMA_CHARS_A_TOKEN = 2.5
_LEAST_SCHEMA_CHARS = 1000


@dataclass(frozen=True)
class ModelRequest:
    messages: list[AnyMessage]
    originals: dict[str, Json]  # The model's own messages as they came, by id.


def budget_of(state: State, model: Model) -> int:
    return min(model.context_tokens, state["token_cap"] or model.context_tokens)


def request_messages(
    state: State, run: Run, model: Model, memory: Memory, transcript: Sequence[Entry], extra: str = ""
) -> list[AnyMessage]:
    return [_system_message(state, run, model, memory, extra), *map(as_message, (*memory.entries, *transcript))]


def _system_message(state: State, run: Run, model: Model, memory: Memory, extra: str) -> SystemMessage:
    dataset = run.services.for_source(state["source"]).dataset
    schema = schema_shown(state, run, model).text
    modes = state["modes"]
    return SystemMessage(
        joined(
            instructions(
                dataset, schema, installed_libraries(), markdown=modes["markdown"], step_by_step=modes["step_by_step"]
            ),
            section("Context from the user", run.services.documents_of(run.thread_id)),
            section("Earlier in this conversation (question => answer)", "\n".join(memory.summary)),
            state["turn"]["briefing"],
            extra,
        )
    )


def schema_shown(state: State, run: Run, model: Model) -> SchemaContext:
    dataset = run.services.for_source(state["source"]).dataset
    turn = state["turn"]
    recent = tuple(query for past in state["memory"][-3:] for query in queries_in(past))
    return _schema_of_turn(turn["id"], dataset, turn["question"], recent, schema_chars(state, run, model))


def schema_chars(state: State, run: Run, model: Model) -> int:
    room = int((budget_of(state, model) - _FIXED_TOKENS) * _SCHEMA_CHARS_A_TOKEN)
    return min(run.settings.schema_chars, max(room, _LEAST_SCHEMA_CHARS))


@lru_cache(maxsize=64)
def _schema_of_turn(
    turn_id: str, dataset: Dataset, question: str, recent: tuple[str, ...], chars: int
) -> SchemaContext:
    """Cached by turn: the catalog may change between turns, and the prompt must not change within one."""
    return schema_context(dataset, question, recent, chars)


def fitted_request(state: State, run: Run, model: Model, tools: Sequence[Json], extra: str) -> ModelRequest:
    """The fullest request within the budget. The system prompt and the current turn's calls always stay."""
    budget = budget_of(state, model)
    originals = {entry["id"]: entry["original"] for entry in state["transcript"] if "original" in entry}
    for memory, transcript in _ever_smaller(memory_of(state), state["transcript"], budget):
        request = request_messages(state, run, model, memory, transcript, extra)
        if fits(request, tools, budget):
            return ModelRequest(request, within_budget(originals, request, tools, budget))
    if fits(request, tools, model.context_tokens):  # A cap that was only inferred is worth a try.
        return ModelRequest(request, within_budget(originals, request, tools, budget))
    counted = "" if has_tokenizer() else "an estimated "
    raise ContextTooLong(
        f"The shortest request for this turn holds {counted}{request_tokens(request, tools):,} tokens, and the budget "
        f"is {model.context_tokens:,}. Raise IQUERY_CONTEXT_TOKENS, or shorten the question or the documents."
    )


def _ever_smaller(memory: Memory, transcript: list[Entry], budget: int) -> Iterator[tuple[Memory, list[Entry]]]:
    yield memory, transcript
    while memory.turns:
        memory = memory.fold(1, budget)
        yield memory, transcript
    latest = latest_results(transcript)
    split = transcript.index(latest[0]) if latest else len(transcript)
    for chars in (8000, 4000, 2000, 1000, EXCERPT_CHARS, EXCERPT_CHARS // 2):
        older, newer = (
            with_excerpts(transcript[:split], min(chars, EXCERPT_CHARS)),
            with_excerpts(transcript[split:], chars),
        )
        yield memory, [*older, *newer]
    yield Memory([], []), [*older, *newer]


def builtin_request(state: State, run: Run) -> list[AnyMessage]:
    """The built-in analyst reads the catalog and the steps themselves, so it needs no prompt and has no budget."""

    def message(entry: Entry, *, is_current: bool) -> AnyMessage:
        if entry["kind"] in ("feedback", "instruction"):
            return HumanMessage(entry.get("said", entry["text"]), name=entry["kind"])
        if is_current and "step" in entry:
            artifact = load_step(state["steps"][entry["step"]], run.folder).to_dict()
        else:
            artifact = {"plan": entry["plan"]} if "plan" in entry else {}
        return as_message(entry).model_copy(update={"artifact": artifact}) if artifact else as_message(entry)

    earlier = [message(entry, is_current=False) for entry in memory_of(state).entries]
    chosen = [SystemMessage(language, name="language")] if (language := state["modes"].get("language")) else []
    return [*chosen, *earlier, *(message(entry, is_current=True) for entry in state["transcript"])]
