"""A pause as numbered choices."""

from rich.console import Console

from iquery.app.terminal.keyboard import Keyboard
from iquery.app.terminal.text import line
from iquery.nodes.pauses.decisions import APPROVE_REST, NEEDS_TEXT
from iquery.records import Json, Pending

LEAVING = ("exit", "退出", "/exit")


def choose(screen: Console, keyboard: Keyboard, pending: Pending) -> Json:
    """Asks until the user decides. Enter alone decides nothing. Raises `EOFError` where the user leaves."""
    choices: list[Json] = [{"type": "reply", "message": option} for option in pending.options]
    choices += [{"type": name} for name in pending.decisions]
    labels = [f"{number}. {_label(choice)}" for number, choice in enumerate(choices, 1)]
    for label in [*labels[: len(pending.options)], "   ".join(labels[len(pending.options) :])]:
        screen.print(line(f"  {label}", "cyan"))
    while True:
        typed = keyboard.text("Your choice: ")
        if typed.lower() in LEAVING:
            raise EOFError
        if (decision := _read(typed, choices, pending)) and (decision := _completed(decision, keyboard, pending)):
            return {**decision, "id": pending.id}
        screen.print(line(f"Type a number from 1 to {len(choices)}, or a choice's name.", "dim"))


def _label(choice: Json) -> str:
    return (
        "approve the rest of this plan" if choice["type"] == APPROVE_REST else choice.get("message") or choice["type"]
    )


def _read(typed: str, choices: list[Json], pending: Pending) -> Json | None:
    word, _, rest = typed.partition(" ")
    if typed in pending.options:
        return {"type": "reply", "message": typed}
    if _is_between_1_and(len(choices), typed):
        return choices[int(typed) - 1]
    if word.lower() in pending.decisions and (not rest or word.lower() in NEEDS_TEXT):
        return {"type": word.lower(), "message": rest.strip()}
    return {"type": "reply", "message": typed} if typed and pending.kind == "clarification" else None


def _completed(decision: Json, keyboard: Keyboard, pending: Pending) -> Json | None:
    kind, shown = decision["type"], pending.content
    if kind == "edit" and pending.calls:
        number = keyboard.text(f"Which call (1 to {len(pending.calls)})? ") if pending.calls[1:] else "1"
        if not _is_between_1_and(len(pending.calls), number):
            return None
        decision, shown = {**decision, "call": int(number)}, pending.calls[int(number) - 1].code
    if kind not in NEEDS_TEXT or decision.get("message"):
        return decision
    if kind == "edit":
        text = keyboard.text("Edit it. Enter accepts; Alt+Enter adds a line.\n", shown)
    else:
        text = keyboard.text(f"{NEEDS_TEXT[kind].capitalize()}: ")
    return {**decision, "message": text} if text else None


def _is_between_1_and(most: int, typed: str) -> bool:
    return typed.isdecimal() and len(typed) < 4 and 1 <= int(typed) <= most
