"""Steps, turns and checks as a host gets them: text for its model, and the same as JSON. Both are bounded."""

import json
from dataclasses import replace
from itertools import accumulate, takewhile

from mcp.types import CallToolResult, TextContent

from iquery.checks import findings_text
from iquery.records import Json, Step, Turn
from iquery.text import shorten
from iquery.tools.python.tool import cut

MOST_ROWS, MOST_CHARS = 100, 16_000
_MOST_STEPS = 10


def step_result(step: Step, thread_id: str) -> CallToolResult:
    bounded = _bounded(step, MOST_CHARS)
    return _result(bounded.output, {**bounded.to_dict(), "thread_id": thread_id}, is_error=step.status != "ok")


def turn_result(turn: Turn) -> CallToolResult:
    """A pause is a result like any other: the host shows it to the user, and calls `resume`."""
    lines = [cut(turn.answer or "", MOST_CHARS), findings_text(turn.warnings)]
    if pending := turn.pending:
        lines += [f"Waiting for the user ({pending.kind}):", pending.reason, cut(pending.content, MOST_CHARS)]
        lines += [*(f"- {option}" for option in pending.options), f"Decisions: {', '.join(pending.decisions)}"]
    lines.append(f"status: {turn.status}; thread_id: {turn.thread_id}")
    steps = [_bounded(step, MOST_CHARS // min(len(turn.steps), _MOST_STEPS)) for step in turn.steps]
    content = replace(turn, steps=steps, notes=[]).to_dict()
    return _result("\n".join(filter(None, lines)), content, is_error=turn.status == "failed")


def check_result(turn: Turn) -> CallToolResult:
    if turn.warnings:
        verdict = f"{findings_text(turn.warnings)}\nCorrect these and check again, or tell the user of them."
    elif not turn.figures:
        verdict = f"It has no figure to check. If a query shows all that it says of the data, give it:\n{turn.answer}"
    else:
        verdict = f"Passed: {len(turn.figures)} figure(s) checked. Give the user this text:\n{turn.answer}"
    content = {key: turn.to_dict()[key] for key in ("answer", "figures", "claims", "warnings", "thread_id")}
    return _result(cut(verdict, 2 * MOST_CHARS), content)


def _bounded(step: Step, chars: int) -> Step:
    sizes = accumulate(len(json.dumps(row, ensure_ascii=False)) for row in step.rows[:MOST_ROWS])
    rows = step.rows[: len(list(takewhile(lambda size: size <= chars, sizes)))]
    args = {name: shorten(value, chars) if isinstance(value, str) else value for name, value in step.args.items()}
    truncated = step.truncated or len(rows) < len(step.rows)
    return replace(step, args=args, output=cut(step.output, chars), rows=rows, truncated=truncated)


def _result(text: str, content: Json, *, is_error: bool = False) -> CallToolResult:
    return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=content, is_error=is_error)
