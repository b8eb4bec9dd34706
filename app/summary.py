"""The findings on top of a report, written by the model and held to the same check of figures as an answer."""

from dataclasses import replace
from itertools import accumulate

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from iquery.checks.figures import CheckedAnswer, check_answer, faults_in
from iquery.errors import ModelError, UsageError
from iquery.models.model import BUILTIN, Model
from iquery.prompts import prompt
from iquery.records import Figure, Summary, Thread, Turn
from iquery.text import shorten
from iquery.tools.result_text import abridge


def summarize(thread: Thread, model: Model, dictionary: str) -> Summary:
    answered = [turn for turn in thread.turns if turn.status == "answered"]
    if not answered:
        raise UsageError("This thread has no answer to summarize yet.")
    steps = [step for turn in thread.turns for step in turn.steps]
    questions = "\n".join(turn.question for turn in thread.turns)

    def checked(draft: str) -> CheckedAnswer:
        # An answer's own workings hold here too, as the summary is written from the answers.
        return check_answer(
            draft, steps, question=questions, reference=dictionary, earlier=answered, with_claims=model.name != BUILTIN
        )

    if model.name == BUILTIN:  # It writes no prose of its own: each answer's first paragraph is its finding.
        final = checked("\n".join(f"- {(turn.answer or '').partition(chr(10))[0]}" for turn in answered))
    else:
        share = model.context_tokens // 2 // len(answered)  # Characters; even in Chinese these leave room to spare.
        record = "\n\n".join(_record_of(turn, share) for turn in answered)
        messages: list[BaseMessage] = [SystemMessage(prompt("summarize")), HumanMessage(record)]
        final = checked(draft := _whole_reply(model, messages))
        if final.warnings:
            messages += [AIMessage(draft), HumanMessage(prompt("summary_figures", faults=faults_in(final)))]
            final = checked(_whole_reply(model, messages))
    return Summary(final.text, _within_thread(final.figures, thread), final.warnings, model.name, final.claims)


def _within_thread(figures: list[Figure], thread: Thread) -> list[Figure]:
    """With the steps of every cell counted across the thread."""
    starts = dict(
        zip(
            (turn.number for turn in thread.turns),
            accumulate((len(turn.steps) for turn in thread.turns), initial=0),
            strict=False,
        )
    )
    for figure in figures:
        figure.cells = [
            replace(cell, step=cell.step + starts.get(cell.turn or 0, 0), turn=None) for cell in figure.cells
        ]
        if figure.origin == "earlier" and figure.cells:
            cell_alone = figure.formula == "{0}" and figure.cells[0].of == "cell"
            figure.origin = "step" if cell_alone else "arithmetic"
        figure.steps = sorted({*figure.steps, *(cell.step for cell in figure.cells)})
    return figures


def _record_of(turn: Turn, chars: int) -> str:
    warnings = [f"Warning: {warning.message}" for warning in turn.warnings]
    results = [step.output for step in turn.results().values()][-2:]
    excerpts = [f"Result: {abridge(text, 800)}" for text in results]
    return shorten("\n".join([f"Question: {turn.question}", *warnings, f"Answer: {turn.answer}", *excerpts]), chars)


def _whole_reply(model: Model, messages: list[BaseMessage]) -> str:
    reply = model.reply(messages)
    if not reply.text or reply.cut_off:
        raise ModelError(f"The model {model.name!r} wrote no whole summary. Try again, or leave out --summarize.")
    return reply.text
