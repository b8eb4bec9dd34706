"""Reading from the user: with line editing and history in a terminal, and plainly from a pipe or a notebook."""

import sys
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prompt_toolkit import PromptSession


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


class Keyboard:
    """Both methods raise `EOFError` and `KeyboardInterrupt`, as `input` does."""

    def __init__(self, history: Path) -> None:
        self._history = history

    def question(self, prompt: str) -> str:
        return (self._questions.prompt(prompt) if has_terminal() else input(prompt)).strip()

    def text(self, prompt: str, start_from: str = "") -> str:
        """Not kept in the history: a recalled "approve" would be one key from running code unread."""
        return (self._session().prompt(prompt, default=start_from) if has_terminal() else input(prompt)).strip()

    @cached_property
    def _questions(self) -> "PromptSession[str]":
        self._history.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self._session(self._history)

    def _session(self, history: Path | None = None) -> "PromptSession[str]":
        from prompt_toolkit import PromptSession
        from prompt_toolkit.history import FileHistory
        from prompt_toolkit.key_binding import KeyBindings

        keys = KeyBindings()
        keys.add("escape", "enter")(lambda press: press.current_buffer.insert_text("\n"))
        return PromptSession(history=FileHistory(history) if history else None, key_bindings=keys)
