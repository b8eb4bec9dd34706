"""A conversation in the terminal."""

import shlex
from collections.abc import Callable
from functools import partial
from typing import Any

from iquery.app.terminal import render
from iquery.app.terminal.choices import LEAVING, choose
from iquery.app.terminal.files import asking_about_files, choose_typed
from iquery.app.terminal.keyboard import Keyboard
from iquery.app.terminal.protocol import ChatAgent
from iquery.app.terminal.text import console, line, table
from iquery.app.terminal.watch import Watch
from iquery.errors import DecisionRefused, IQueryError, UsageError
from iquery.records import Turn

_MODES = ("expert", "developer", "confirm", "careful")
COMMANDS = {
    "/expert [on|off]": "plan first, and debug in stages",
    "/developer [on|off]": "approve all code, and each answer",
    "/confirm [on|off]": "approve all code",
    "/careful [on|off]": "get a second opinion on each answer's query",
    "/model NAME": "use another model",
    "/sql QUERY": "run your own query",
    "/choose FILE CHOICE": "correct how a file is read, as in: /choose sales.csv header_row = 3",
    "/save": "keep the last question and its query",
    "/export FILE": "write this thread as a report",
    "/resume": "take up a turn that waits, failed or was stopped",
    "/undo": "take back the last turn, with its variables",
    "/new": "start another thread",
    "exit": "leave (or 退出, or Ctrl-D)",
}


class Chat:
    def __init__(self, agent: ChatAgent) -> None:
        self._agent = agent
        self._screen = console()
        self._keyboard = Keyboard(agent.settings.home / "history")

    def run(self) -> None:
        dataset = asking_about_files(self._agent, self._agent.dataset)
        labels = " and ".join(catalog.source.label for catalog in dataset.catalogs)
        self._say(f"iQuery on {labels}. Ask a question; /help lists the commands, and exit leaves.")
        typed = "/resume" if self._has_open_turn() else ""
        while typed.lower() not in (*LEAVING, "quit"):
            try:
                if typed:
                    self._obey(typed) if typed.startswith("/") else self.converse(typed)
            except IQueryError as error:
                self._screen.print(line(str(error), "red"), soft_wrap=True)
            except KeyboardInterrupt:
                self._say("Stopped. /resume carries on from the last finished step.")
            typed = self._next_line()
        if any(thread.id == self._agent.thread_id for thread in self._agent.threads()):
            self._say(f"To come back: iquery chat --thread {shlex.quote(self._agent.thread_id)}")

    def converse(self, question: str) -> Turn:
        return asking_about_files(self._agent, lambda: self.follow(partial(self._agent.ask, question)), question)

    def follow(self, start: Callable[..., Turn]) -> Turn:
        """Show a turn, and ask the user at each of its pauses. Leaving at a pause leaves it waiting."""
        turn = self._watched(start)
        while turn.pending:
            try:
                decision = choose(self._screen, self._keyboard, turn.pending)
                resume = partial(self._agent.resume, turn.thread_id, decision)
            except (EOFError, KeyboardInterrupt):
                break
            try:
                turn = self._watched(resume, code_shown=decision["type"] == "approve" and bool(turn.pending.calls))
            except DecisionRefused as refusal:
                self._screen.print(line(str(refusal), "red"), soft_wrap=True)
                turn = self._watched(partial(self._agent.resume, turn.thread_id))
        render.show_way_on(self._screen, turn)
        return turn

    def _watched(self, run: Callable[..., Turn], *, code_shown: bool = False) -> Turn:
        with Watch(self._screen, code_shown) as watch:
            turn = run(on_event=watch)
        watch.finish(turn)
        return turn

    def _next_line(self) -> str:
        modes = "+".join(mode for mode in _MODES if getattr(self._agent, mode))
        self._screen.print()
        try:
            return self._keyboard.question(f"{modes}> ")
        except KeyboardInterrupt:
            return ""
        except EOFError:
            return "exit"

    def _obey(self, typed: str) -> None:
        agent, (name, _, rest) = self._agent, typed[1:].partition(" ")
        match name.lower(), rest.strip():
            case mode, "" | "on" | "off" as wanted if mode in _MODES:
                setattr(agent, mode, wanted == "on" if wanted else not getattr(agent, mode))
                self._say(f"{mode.capitalize()} mode is {'on' if getattr(agent, mode) else 'off'}.")
            case "model", model if model:
                agent.model_name = model
                self._say(f"The model is now {model}.")
            case "sql", query if query:
                render.show_result(self._screen, agent.sql(query), rows=50)
            case "choose", choice:
                choose_typed(agent, choice)
                self._say("The file has been read again.")
            case "save", "":
                self._say(f"Saved the query for: {agent.save().question}")
            case "export", path if path:
                self._say(f"Wrote {agent.export(path)}")
            case "resume", "":
                self.follow(agent.resume)
            case "undo", "":
                self._say(f"Took back: {agent.undo().question}")
            case "new", "":
                agent.reset()
                self._say("A new thread has begun.")
            case "help", _:
                self._screen.print(table(["command", "does"], COMMANDS.items()))
            case _:
                raise UsageError(f"{typed!r} is no command as it stands. /help lists them.")

    def _has_open_turn(self) -> bool:
        return any(
            thread.id == self._agent.thread_id and thread.status == "waiting" for thread in self._agent.threads()
        )

    def _say(self, text: Any) -> None:
        self._screen.print(line(str(text), "dim"), soft_wrap=True)
