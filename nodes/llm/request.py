"""The messages of one model call, made to fit the token budget."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from langchain_core.messages import AIMessage, AnyMessage, SystemMessage, ToolMessage

from iquery.data.dataset import Dataset
from iquery.data.describe import schema_context
from iquery.errors import ContextTooLong
from iquery.models.model import Model
from iquery.models.tokens import fits, has_tokenizer, request_tokens
from iquery.nodes.llm.memory import GLANCE_CHARS, Memory, glance
from iquery.nodes.runtime import Run
from iquery.nodes.state import State
from iquery.nodes.turn.steps import load_step
from iquery.nodes.turn.transcript import latest_results, split_turns
from iquery.prompts.system import instructions, joined, section
from iquery.records import Json
from iquery.tools.python.tool import installed_libraries

_FIXED_TOKENS = 1500  # The instructions, the tools, and room for a question and a result.
_SCHEMA_CHARS_A_TOKEN = 2.5
_LEAST_SCHEMA_CHARS = 1000


def memory_of(state: State) -> Memory:
    return Memory(state["summary"], split_turns(state["messages"])[:-1])


def budget_of(state: State, model: Model) -> int:
    return min(model.context_tokens, state["token_cap"] or model.context_tokens)


def system_message(state: State, run: Run, model: Model, memory: Memory, extra: str = "") -> SystemMessage:
    dataset = run.services.bench(state["source"]).dataset
    schema = schema_shown(state, run, model)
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


def schema_shown(state: State, run: Run, model: Model) -> str:
    dataset = run.services.bench(state["source"]).dataset
    room = int((model.context_tokens - _FIXED_TOKENS) * _SCHEMA_CHARS_A_TOKEN)
    chars = max(min(run.settings.schema_chars, room), min(run.settings.schema_chars, _LEAST_SCHEMA_CHARS))
    return _schema_text(state["turn"]["id"], dataset, state["turn"]["question"], _recent_sql(state), chars)


@lru_cache(maxsize=64)
def _schema_text(turn_id: str, dataset: Dataset, question: str, recent_sql: tuple[str, ...], chars: int) -> str:
    """Cached by turn: the catalog may change between turns, and the prompt must not change within one."""
    return schema_context(dataset, question, recent_sql, chars).text


def _recent_sql(state: State) -> tuple[str, ...]:
    recent = [message for turn in memory_of(state).turns[-3:] for message in turn if isinstance(message, AIMessage)]
    return tuple(str(call["args"]["sql_query"]) for m in recent for call in m.tool_calls if "sql_query" in call["args"])


def fitted_request(state: State, run: Run, model: Model, tools: Sequence[Json], extra: str) -> list[AnyMessage]:
    """The fullest request within the budget. The system prompt and the current turn's calls always stay."""
    budget = budget_of(state, model)
    for memory, current in _ever_smaller(memory_of(state), split_turns(state["messages"])[-1], budget):
        request = [system_message(state, run, model, memory, extra), *memory.messages, *current]
        if fits(request, tools, budget):
            return request
    if fits(request, tools, model.context_tokens):  # A cap that was only inferred is worth a try.
        return request
    counted = "" if has_tokenizer() else "an estimated "
    raise ContextTooLong(
        f"The shortest request for this turn holds {counted}{request_tokens(request, tools):,} tokens, and the budget "
        f"is {model.context_tokens:,}. Raise IQUERY_CONTEXT_TOKENS, or shorten the question or the documents."
    )


def _ever_smaller(memory: Memory, current: list[AnyMessage], budget: int) -> Iterator[tuple[Memory, list[AnyMessage]]]:
    yield memory, current
    while memory.turns:
        memory = memory.fold(1, budget)
        yield memory, current
    newest = {result.id for result in latest_results(current)}
    for chars in (8000, 4000, 2000, 1000, GLANCE_CHARS, GLANCE_CHARS // 2):
        current = [
            glance(message, chars if message.id in newest else min(chars, GLANCE_CHARS))
            if isinstance(message, ToolMessage) and "step" in message.additional_kwargs
            else message
            for message in current
        ]
        yield memory, current
    yield Memory([], []), current


def builtin_request(state: State, run: Run) -> list[AnyMessage]:
    """The built-in analyst reads the catalog and the steps themselves, so it needs no prompt and has no budget."""

    def with_artifact(message: AnyMessage) -> AnyMessage:
        if (position := message.additional_kwargs.get("step")) is None:
            return message
        return message.model_copy(update={"artifact": load_step(state["steps"][position], run.folder).to_dict()})

    return [*memory_of(state).messages, *map(with_artifact, split_turns(state["messages"])[-1])]
