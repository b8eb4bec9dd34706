"""Steps, pauses and answers on a console."""

import shlex
from collections.abc import Iterable

from rich.console import Console

from iquery.app.marks import Doubt, doubts_in
from iquery.app.terminal.text import code, line, marked_markdown, table
from iquery.records import Call, Finding, Note, Pending, Step, Turn
from iquery.text import shorten
from iquery.tools.result_text import unfenced

PREVIEW_ROWS = 10
_NARROWEST_COLUMN = 14
_NOTE_TITLES = {
    "reasoning": "Reasoning",
    "plan": "Plan",
    "clarification": "Asked",
    "reply": "You replied",
    "draft": "Draft",
    "feedback": "Your feedback",
    "debug": "Debug",
    "decision": "Decision",
}
_PAUSE_TITLES = {
    "clarification": "A question for you",
    "plan": "Review the plan",
    "code": "Review the code before it runs",
    "answer": "Review the answer before it is recorded",
    "model_failure": "The model failed",
}


def show_call(screen: Console, call: Call, number: int | None = None) -> None:
    screen.print(line(f"▸ {f'[{number}] ' if number else ''}{call.heading}", "bold cyan"))
    screen.print(code(call.code, call.language, screen), soft_wrap=not screen.is_terminal)


def show_result(screen: Console, step: Step, *, rows: int = PREVIEW_ROWS) -> None:
    if step.status != "ok":
        screen.print(line(unfenced(step.output), "red"), soft_wrap=True)
    elif step.language == "sql":
        _show_rows(screen, step, rows)
    elif not (step.tool == "fig_inter" and step.files):
        screen.print(line(shorten(unfenced(step.output), 3000), "dim"), soft_wrap=True)
    for path in step.files:
        screen.print(line(f"Saved {path}", "green"), soft_wrap=True)
    show_warnings(screen, step.warnings)


def show_warnings(screen: Console, warnings: Iterable[Finding]) -> None:
    for warning in warnings:
        screen.print(line(f"Warning ({warning.kind}): {warning.message}", "yellow"), soft_wrap=True)


def show_note(screen: Console, note: Note) -> None:
    screen.print(line(f"{_NOTE_TITLES.get(note.kind, note.kind)} · {note.text}", "dim italic"), soft_wrap=True)


def show_pause(screen: Console, pending: Pending, doubts: list[Doubt]) -> None:
    screen.print(line(_PAUSE_TITLES[pending.kind], "bold magenta"))
    if pending.reason:
        screen.print(line(pending.reason, "yellow"), soft_wrap=True)
    for number, call in enumerate(pending.calls, 1):
        show_call(screen, call, number if pending.calls[1:] else None)
    if not pending.calls:
        shown = marked_markdown(pending.content, doubts, screen) if pending.kind == "answer" else line(pending.content)
        screen.print(shown, soft_wrap=not screen.is_terminal)


def show_outcome(screen: Console, turn: Turn) -> None:
    """What the turn came to: its answer or its pause, and the warnings that stand."""
    if turn.pending:
        show_pause(screen, turn.pending, doubts_in(turn.pending.content, turn))
    elif turn.answer:
        screen.print(
            marked_markdown(turn.answer, doubts_in(turn.answer, turn), screen), soft_wrap=not screen.is_terminal
        )
    else:
        screen.print(line("Cancelled." if turn.status == "cancelled" else "This turn has not finished.", "dim"))
    show_warnings(screen, turn.warnings)
    if not turn.pending:
        screen.print(line(_footer(turn), "dim"), soft_wrap=True)


def show_way_on(screen: Console, turn: Turn) -> None:
    """The command that takes the turn further, where one does."""
    resume = f"iquery resume {shlex.quote(turn.thread_id)}"
    if pending := turn.pending:
        from iquery.nodes.pauses.decisions import NEEDS_TEXT

        for number, option in enumerate(pending.options, 1):
            screen.print(line(f"  {number}. {option}"), soft_wrap=True)
        first, *others = [f"{name} TEXT" if name in NEEDS_TEXT else name for name in pending.decisions]
        screen.print(line(f"\nTo go on: {resume} {first} --pause {pending.id}"), soft_wrap=True)
        screen.print(line(f"Other decisions: {', '.join(others)}", "dim"), soft_wrap=True)
    elif turn.resumable:
        screen.print(line(f"To try again: {resume}"), soft_wrap=True)


def show_record(screen: Console, turn: Turn) -> None:
    """All of a stored turn, with the drafts and errors that the model no longer sees."""
    screen.print(line(f"{turn.number}. {turn.question}", "bold"), soft_wrap=True)
    for notice in turn.notices:
        screen.print(line(notice, "yellow"), soft_wrap=True)
    for position in range(len(turn.steps) + 1):
        for note in turn.notes:
            if note.after_steps == position:
                show_note(screen, note)
        for step in turn.steps[position : position + 1]:
            show_call(screen, step)
            show_result(screen, step)
    show_outcome(screen, turn)


def _show_rows(screen: Console, step: Step, most: int) -> None:
    shown = step.rows[:most]
    fitting = max(1, screen.width // _NARROWEST_COLUMN) if screen.is_terminal else len(step.columns)
    for start in range(0, len(step.columns) if shown else 0, fitting or 1):  # A wide result comes in blocks of columns.
        screen.print(table(step.columns[start : start + fitting], (row[start : start + fitting] for row in shown)))
        if start + fitting < len(step.columns):
            screen.print()
    total = len(step.rows) if step.row_count is None else step.row_count
    count = f"more than {total:,} rows" if step.truncated else f"{total:,} row{'' if total == 1 else 's'}"
    screen.print(line(f"The first {len(shown)} of {count}" if 0 < len(shown) < total else count, "dim"))


def _footer(turn: Turn) -> str:
    usage, parts = turn.usage, [turn.status, f"model {turn.model}"]
    if turn.model == "builtin":
        parts[1] += " (no language model)"
    else:
        tokens = f"{'an estimated ' if usage.estimated else ''}{usage.input_tokens + usage.output_tokens:,} tokens"
        parts += [f"{usage.model_calls} call{'' if usage.model_calls == 1 else 's'}", tokens]
    if traced := sum(figure.origin != "unsupported" for figure in turn.figures):
        parts.append(f"{traced} of {len(turn.figures)} figures traced")
    return " · ".join([*parts, f"{usage.seconds:.1f} s", f"thread {turn.thread_id}"])
