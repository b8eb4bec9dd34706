"""A check of the set-up: the source, the model, the sandbox and the thread store, with advice where one fails."""

import shutil
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from langchain_core.messages import AIMessage, HumanMessage, ToolCall, ToolMessage

from iquery.app.agent import IQueryAgent
from iquery.data.dataset import Dataset
from iquery.data.describe.for_people import hiding_notices
from iquery.data.metrics import definition_problems
from iquery.data.sources.location import references
from iquery.errors import IQueryError
from iquery.models.model import BUILTIN, Model, open_model
from iquery.models.tokens import has_tokenizer
from iquery.prompts import prompt
from iquery.records import Record
from iquery.settings import TRUST_ADVICE
from iquery.tools.conversation import DECLINE
from iquery.tools.python.tool import close_workspace, confinement_gap, installed_libraries, python_tools
from iquery.tools.result_text import unfenced
from iquery.tools.tool import ToolContext

Verdict = tuple[Literal["ok", "warning", "failed"], str]
_PANDAS = "import pandas as pd\nint(pd.DataFrame({'k': ['a', 'a'], 'n': [6, 7]}).groupby('k').n.prod().sum())"


@dataclass
class Check(Record):
    name: str
    status: str
    message: str


def examine(agent: IQueryAgent, *only: str) -> Iterator[Check]:
    """Every part of the set-up, or those that are named."""
    parts: dict[str, Callable[[IQueryAgent], Iterator[Verdict]]] = {
        "settings": _settings,
        "source": _source,
        "model": _model,
        "sandbox": _sandbox,
        "thread store": _store,
    }
    for name in only or parts:
        try:
            yield from (Check(name, *verdict) for verdict in parts[name](agent))
        except (IQueryError, OSError) as error:
            yield Check(name, "failed", str(error))


def _settings(agent: IQueryAgent) -> Iterator[Verdict]:
    if names := ", ".join(agent.settings.untrusted):
        yield "warning", f".env is not trusted, so iQuery ignores its {names}. {TRUST_ADVICE}"


def _source(agent: IQueryAgent) -> Iterator[Verdict]:
    yield from (
        ("warning", notice) for notice in (*hiding_notices(agent.dataset()), *definition_problems(agent.dataset()))
    )
    for catalog in agent.dataset().catalogs:
        source = catalog.source
        yield "ok", f"{source.label}: {source.product}, {len(catalog.tables)} tables."
        yield from (("warning", note) for note in source.notes)
        if not catalog.tables:
            yield "warning", "It shows no table. Check the database's name, the account's rights and IQUERY_HIDE."
        if source.can_write():
            yield "warning", "This account can write. iQuery only reads, but an account with SELECT alone is safer."


def _model(agent: IQueryAgent) -> Iterator[Verdict]:
    if agent.next_model == BUILTIN:
        yield "ok", "The built-in analyst. For a language model, set OPENAI_API_KEY, or OPENAI_BASE_URL and --model."
        return
    model = open_model(agent.next_model, agent.settings.model_copy(update={"model_retries": 0}))
    yield from _round_trip(model)
    if not has_tokenizer():
        yield "ok", "Tokens are estimated. To count them with tiktoken: iquery doctor --fetch-tokenizer"


def _round_trip(model: Model) -> Iterator[Verdict]:
    """A call, and then its result: a provider that misses a signature or its reasoning refuses only the second."""
    asked, tools = HumanMessage(prompt("doctor")), [DECLINE.schema]
    first = model.reply([asked], tools)
    if first.context_window and first.context_window < model.context_tokens:
        advice = f"Raise its context (OLLAMA_CONTEXT_LENGTH), or set IQUERY_CONTEXT_TOKENS={first.context_window}."
        yield "warning", f"The server reads only {first.context_window:,} tokens of a request. {advice}"
    if not first.calls:
        yield "warning", f"{model.name} answers, but called no tool when told to. Choose a model that supports tools."
        return
    calls = [ToolCall(name=call.name, args=call.args, id=call.id or f"call_{n}") for n, call in enumerate(first.calls)]
    results = [ToolMessage(prompt("doctor_result"), tool_call_id=call["id"]) for call in calls]
    request = [asked, AIMessage(first.text, tool_calls=calls, id="call"), *results]
    second = model.reply(request, tools, originals={"call": first.original} if first.original else {})
    if second.text and not second.cut_off:
        budget = f"the budget is {model.context_tokens:,} tokens a request"
        yield "ok", f"{model.name} calls a tool and answers from its result; {budget}."
    else:
        yield "warning", f"{model.name} calls tools, but gave no whole answer to a result. Try another model."


def _sandbox(agent: IQueryAgent) -> Iterator[Verdict]:
    if gap := confinement_gap():
        asks = "Code runs unasked, as IQUERY_ALLOW_UNCONFINED is set." if agent.settings.allow_unconfined else ""
        yield "warning", f"{gap} {asks or 'iQuery will ask before it runs Python.'} A recent Linux can confine it."
    folder = agent.settings.home / f"doctor-{uuid.uuid4().hex[:8]}"
    cell = python_tools()[0]
    try:
        step = cell.run({"py_code": _PANDAS}, ToolContext(Dataset(()), agent.settings, folder, "doctor"))
    finally:
        close_workspace(folder)
        shutil.rmtree(folder, ignore_errors=True)
    if step.status != "ok" or "42" not in step.output:
        yield (
            "failed",
            f"Python did not run pandas: {unfenced(step.output)} Check IQUERY_WORKER_MEMORY_MB and IQUERY_TIMEOUT.",
        )
    else:
        yield "ok", f"Python runs{'' if gap else ', confined'}, with {', '.join(installed_libraries())}."


def _store(agent: IQueryAgent) -> Iterator[Verdict]:
    count, settings = len(agent.threads()), agent.settings
    with agent.store.hold("iquery doctor"):
        where = references(settings.threads)[0] if settings.threads else settings.home
    yield "ok", f"{count} threads in {where}."
