"""The findings on top of a report, written by the model and held to the same check of figures as an answer."""

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from iquery.checks import trace_figures, unresolved_warnings
from iquery.errors import ModelError, UsageError
from iquery.models.model import BUILTIN, Model
from iquery.prompts import prompt
from iquery.records import Summary, Thread, Turn
from iquery.text import shorten
from iquery.tools.result_text import abridge


def summarize(thread: Thread, model: Model, dictionary: str) -> Summary:
    answered = [turn for turn in thread.turns if turn.status == "answered"]
    if not answered:
        raise UsageError("This thread has no answer to summarize yet.")
    steps = [step for turn in thread.turns for step in turn.steps]
    questions = "\n".join(turn.question for turn in thread.turns)

    def checked(text: str) -> Summary:
        figures = trace_figures(text, steps, question=questions, dictionary=dictionary)
        warnings = [found for found in unresolved_warnings(steps, figures) if found.kind == "unsupported_number"]
        return Summary(text, figures, warnings, model.name)

    if model.name == BUILTIN:  # It writes no prose of its own: each answer's first paragraph is its finding.
        return checked("\n".join(f"- {(turn.answer or '').partition(chr(10))[0]}" for turn in answered))
    share = model.context_tokens // 2 // len(answered)  # Characters; even in Chinese these leave room to spare.
    record = "\n\n".join(_record_of(turn, share) for turn in answered)
    messages: list[BaseMessage] = [SystemMessage(prompt("summarize")), HumanMessage(record)]
    summary = checked(_whole_reply(model, messages))
    if unsupported := ", ".join(figure.text for figure in summary.figures if figure.origin == "unsupported"):
        messages += [AIMessage(summary.text), HumanMessage(prompt("summary_figures", figures=unsupported))]
        summary = checked(_whole_reply(model, messages))
    return summary


def _record_of(turn: Turn, chars: int) -> str:
    warnings = [f"Warning: {warning.message}" for warning in turn.warnings]
    results = [step.output for step in turn.steps if step.status == "ok"][-2:]
    excerpts = [f"Result: {abridge(text, 800)}" for text in results]
    return shorten("\n".join([f"Question: {turn.question}", *warnings, f"Answer: {turn.answer}", *excerpts]), chars)


def _whole_reply(model: Model, messages: list[BaseMessage]) -> str:
    reply = model.reply(messages)
    if not reply.text or reply.cut_off:
        raise ModelError(f"The model {model.name!r} wrote no whole summary. Try again, or leave out --summarize.")
    return reply.text
