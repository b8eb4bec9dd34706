"""A check of the set-up: the source, the model, the sandbox and the thread store, with advice where one fails."""

import shutil
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from langchain_core.messages import HumanMessage

from iquery.app.agent import IQueryAgent
from iquery.data.dataset import Dataset
from iquery.data.describe.for_people import hiding_notices
from iquery.data.sources.location import references
from iquery.errors import IQueryError
from iquery.models.model import BUILTIN, Model
from iquery.models.tokens import has_tokenizer
from iquery.prompts import prompt
from iquery.records import Record
from iquery.tools.conversation import DECLINE
from iquery.tools.python.tool import close_workspace, confinement_gap, installed_libraries, python_tools
from iquery.tools.result_text import unfenced
from iquery.tools.tool import ToolContext

Verdict = tuple[Literal["ok", "warning", "failed"], str]


@dataclass
class Check(Record):
    name: str
    status: str
    message: str


def examine(agent: IQueryAgent) -> Iterator[Check]:
    parts: dict[str, Callable[[IQueryAgent], Iterator[Verdict]]] = {
        "source": _source,
        "model": _model,
        "sandbox": _sandbox,
        "thread store": _store,
    }
    for name, part in parts.items():
        try:
            yield from (Check(name, *verdict) for verdict in part(agent))
        except (IQueryError, OSError) as error:
            yield Check(name, "failed", str(error))


def _source(agent: IQueryAgent) -> Iterator[Verdict]:
    yield from (("warning", notice) for notice in hiding_notices(agent.dataset()))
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
    from iquery.models.endpoint import endpoint_chat

    impatient = agent.settings.model_copy(update={"model_retries": 0})
    model = Model(agent.next_model, endpoint_chat(agent.next_model, impatient), impatient)
    if model.reply([HumanMessage(prompt("doctor"))], [DECLINE.schema]).calls:
        yield "ok", f"{model.name} answers and calls tools; the budget is {model.context_tokens:,} tokens a request."
    else:
        yield "warning", f"{model.name} answers, but called no tool when told to. Choose a model that supports tools."
    if not has_tokenizer():
        yield "ok", "Tokens are estimated. To count them with tiktoken: iquery doctor --fetch-tokenizer"


def _sandbox(agent: IQueryAgent) -> Iterator[Verdict]:
    if gap := confinement_gap():
        asks = "Code runs unasked, as IQUERY_ALLOW_UNCONFINED is set." if agent.settings.allow_unconfined else ""
        yield "warning", f"{gap} {asks or 'iQuery will ask before it runs Python.'} A recent Linux can confine it."
    folder = agent.settings.home / f"doctor-{uuid.uuid4().hex[:8]}"
    cell = python_tools()[0]
    try:
        step = cell.run({"py_code": "6 * 7"}, ToolContext(Dataset(()), agent.settings, folder, "doctor"))
    finally:
        close_workspace(folder)
        shutil.rmtree(folder, ignore_errors=True)
    if step.status != "ok" or "42" not in step.output:
        yield "failed", f"Python did not run: {unfenced(step.output)} Check IQUERY_WORKER_MEMORY_MB and IQUERY_TIMEOUT."
    else:
        yield "ok", f"Python runs{'' if gap else ', confined'}, with {', '.join(installed_libraries())}."


def _store(agent: IQueryAgent) -> Iterator[Verdict]:
    count, settings = len(agent.threads()), agent.settings
    with agent.graph.threads.hold("iquery doctor"):
        where = references(settings.threads)[0] if settings.threads else settings.home
    yield "ok", f"{count} threads in {where}."
