"""Has a model correct an answer whose words no longer fit its results."""

from collections.abc import Sequence
from dataclasses import replace

from langchain_core.messages import HumanMessage, SystemMessage

from iquery.checks import findings_text, unresolved_warnings
from iquery.checks.figures import check_answer
from iquery.errors import ModelError
from iquery.models.model import Model
from iquery.prompts import prompt
from iquery.records import Turn, Usage
from iquery.tools.result_text import abridge


def reworded(turn: Turn, earlier: Sequence[Turn], model: Model, reference: str) -> Turn:
    """One call. What it writes is checked as any answer is."""
    results = [step for step in turn.steps if step.status == "ok"]
    share = model.context_tokens // 2 // max(1, len(results))  # Characters; even in Chinese these leave room.
    told = [
        f"Question: {turn.question}",
        *(f"{step.code}\n{abridge(step.output, share)}" for step in results),
        f"Earlier answer: {turn.answer}",
        findings_text(turn.warnings),
    ]
    reply = model.reply([SystemMessage(prompt("reword")), HumanMessage("\n\n".join(told))])
    if not reply.text or reply.cut_off:
        raise ModelError(f"The model {model.name!r} wrote no whole answer.")
    checked = check_answer(reply.text, turn.steps, question=turn.question, reference=reference, earlier=earlier)
    return replace(
        turn,
        answer=checked.text,
        figures=checked.figures,
        claims=checked.claims,
        warnings=[*unresolved_warnings(turn.steps, checked.figures), *checked.warnings],
        model=model.name,
        usage=Usage(1, *(reply.tokens or (0, 0))),
    )
