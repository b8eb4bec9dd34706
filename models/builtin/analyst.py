"""The built-in analyst as a chat model: messages in, a tool call or an answer out."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from pydantic import InstanceOf

from iquery.data.dataset import Dataset
from iquery.models.builtin.answer.declining import examples_for, refusal
from iquery.models.builtin.answer.inspections import INSPECTIONS, about
from iquery.models.builtin.answer.metrics import answer_metrics
from iquery.models.builtin.answer.results import answer_correlation, answer_distribution, answer_query, plain_result
from iquery.models.builtin.answer.study import Study
from iquery.models.builtin.answer.voice import Voice, code, paragraphs
from iquery.models.builtin.answer.work import Job, Move, Work
from iquery.models.builtin.conversation import CALL_PREFIX, Exchange, options_for, turns_in, understand
from iquery.models.builtin.domain import Domain
from iquery.models.builtin.interpret import interpret
from iquery.models.builtin.metrics import metric_names
from iquery.models.builtin.query import Request, Unreadable
from iquery.text import Language

_STUDIES = ("drivers", "profile")


class BuiltinAnalyst(BaseChatModel):
    """A question compiler, and no language model. It keeps no state: all that it knows of a turn is in the messages."""

    dataset: InstanceOf[Dataset]
    model_name: str = "builtin"

    @property
    def _llm_type(self) -> str:
        return "iquery-builtin"

    def bind_tools(self, tools: Sequence[Any], **kwargs: Any) -> Runnable[LanguageModelInput, AIMessage]:
        return self.bind(tools=[tool["function"]["name"] for tool in tools])

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        move = self._move(turns_in(messages) or [Exchange("", Voice("en"))], kwargs.get("tools", ()))
        calls = [{"name": move.tool, "args": move.args, "id": CALL_PREFIX + uuid.uuid4().hex[:16]}] if move.tool else []
        return ChatResult(generations=[ChatGeneration(message=AIMessage(move.text, tool_calls=calls))])

    def _move(self, turns: list[Exchange], tools: Sequence[str]) -> Move:
        turn, say = turns[-1], turns[-1].voice
        if failed := next((step for _, step in turn.steps if step.status != "ok"), None):
            cause = say("declined.failed", words=code(failed.output))
            return Move("decline", {"reason": cause}) if tools else Move(text=say("declined.no_remedy"))
        if turn.steps and not turn.steps[0][0]:
            return Move(text=plain_result(turn.steps[-1][1], say("answer.saved"), say))
        domains = [Domain.of(catalog) for catalog in self.dataset.catalogs]
        try:
            reading, *others = readings = understand(turns, domains)
            if not others and not reading.is_sure:
                options = [*options_for(readings, say), say("declined.otherwise")]
                return Move("ask_user", {"question": say("declined.confirm"), "options": options})
            if others:
                return Move("ask_user", {"question": say("declined.clarify"), "options": options_for(readings, say)})
            request, job = reading.request, Job(reading.domain, say, len(domains) > 1)
            if request.topic in _STUDIES and "propose_plan" in tools and turn.plan is None:
                return Move("propose_plan", {"steps": list(Study(request, job).stages)})
            return _replay(_answer(request, job, turn.plan), turn)
        except Unreadable as failure:
            reason = refusal(failure, turn.question, domains[0], say)
            return Move("decline", {"reason": reason}) if tools else Move(text=reason)


def example_questions(dataset: Dataset, language: Language = "en") -> list[str]:
    """A few questions that the analyst can answer on this data."""
    catalog = dataset.primary
    return catalog.remember((examples_for, language), lambda: examples_for(Domain.of(catalog), Voice(language)))


def _replay(work: Work[str], turn: Exchange) -> Move:
    """Bring the work up to where the turn stands."""
    try:
        move = next(work)
        for _, step in turn.steps:
            if step.args != move.args and step.tool != "fig_inter":
                return Move(text=plain_result(step, turn.voice("answer.edited"), turn.voice))
            move = work.send(step)
    except StopIteration as finished:
        return Move(text=finished.value)
    return move


def _answer(request: Request, job: Job, plan: Sequence[str] | None = None) -> Work[str]:
    if request.topic in _STUDIES:
        text = yield from _study(Study(request, job), job, plan)
    elif request.topic in INSPECTIONS:
        text = yield from INSPECTIONS[request.topic](request, job)
    elif not request.query:
        text = about(request, job)
    elif request.topic:
        text = yield from (answer_distribution if request.topic == "distribution" else answer_correlation)(
            request.query, job
        )
    elif metric_names(request.query):
        text = yield from answer_metrics(request, request.query, job)
    else:
        text = yield from answer_query(request, request.query, job)
    return paragraphs(text, job.say("reading.line", reading=job.describe.request(request)))


def _study(study: Study, job: Job, plan: Sequence[str] | None) -> Work[str]:
    """A step that the user added to the plan is read as a question of its own."""
    parts: list[str] = []
    for number, wording in enumerate(plan or study.stages, 1):
        work = study.stages[wording]() if wording in study.stages else _added_step(wording, job)
        heading = job.say("text.step", number=number, text=wording) if plan else ""
        try:
            move = next(work)
            while True:
                move = work.send((yield replace(move, text=heading)))
        except StopIteration as finished:
            # What was asked for comes first, and how far the data can be trusted after it.
            parts.insert(0 if study.stages.get(wording) == study.findings else len(parts), finished.value)
    return paragraphs(*parts)


def _added_step(wording: str, job: Job) -> Work[str]:
    try:
        readings = interpret(wording, [job.domain])
    except Unreadable:
        readings = []
    if [reading.is_sure for reading in readings] != [True] or readings[0].request.topic in _STUDIES:
        return job.say("study.skipped", step=code(wording))
    return (yield from _answer(readings[0].request, job))
