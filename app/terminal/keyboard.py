"""Reading from the user: with line editing and history in a terminal, and plainly from a pipe or a notebook."""

import sys
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from iquery.paths import make_private, replacing

if TYPE_CHECKING:
    from prompt_toolkit import PromptSession


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def forget_typed(history: Path, texts: Collection[str]) -> None:
    """Take these out of the lines that the Up key recalls."""
    if not history.exists():
        return
    from prompt_toolkit.history import FileHistory

    typed = list(FileHistory(history).load_history_strings())[::-1]
    kept = [text for text in typed if text.strip() not in texts]
    if kept != typed:
        with replacing(history) as draft:
            for text in kept:
                FileHistory(draft).store_string(text)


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
        make_private(self._history.parent)
        return self._session(self._history)

    def _session(self, history: Path | None = None) -> "PromptSession[str]":
        from prompt_toolkit import PromptSession
        from prompt_toolkit.history import FileHistory
        from prompt_toolkit.key_binding import KeyBindings

        keys = KeyBindings()
        keys.add("escape", "enter")(lambda press: press.current_buffer.insert_text("\n"))
        return PromptSession(history=FileHistory(history) if history else None, key_bindings=keys)
