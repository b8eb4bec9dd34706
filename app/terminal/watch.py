"""A running turn: each step as it finishes, and below them a spinner or the answer being written."""

import re
from typing import Self

from rich.console import Console, RenderableType
from rich.live import Live
from rich.spinner import Spinner

from iquery.app.terminal import render
from iquery.app.terminal.text import console, line, markdown
from iquery.events import Event
from iquery.records import Step, Turn
from iquery.text import one_line

_TABLE_RULE = re.compile(r"^\|[-:| ]+\|$", re.MULTILINE)


class Watch:
    """A `Listener`. With no screen, as under --json, it shows only notices, on standard error."""

    def __init__(self, screen: Console | None, already_shown: bool = False) -> None:
        self._screen = screen
        self._aside = screen if screen and screen.is_terminal else console(stderr=True)
        self._code_shown = already_shown  # The user has just approved it.
        self._spinner = Spinner("dots", line("Starting", "dim"))
        self._draft = ""
        self._heading = ""
        self.notices: list[str] = []
        self._held_back: Step | None = None  # Its table waits, in case the answer shows the same one.
        self._live = Live(
            console=self._aside, transient=True, get_renderable=self._below, redirect_stdout=False, refresh_per_second=8
        )

    def __enter__(self) -> Self:
        if self._aside.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *failure: object) -> None:
        self._live.stop()

    def __call__(self, event: Event) -> None:
        match event:
            case Event("token"):
                self._draft += event.text
            case Event("working"):
                self._draft = ""
                self._code_shown &= event.text not in ("Thinking", "Planning")
                self._spinner.text = line(event.text + _bar(event.share), "dim")
            case Event("notice"):
                self._draft = ""
                self._release()
                self._tell(event.text)
            case Event("note", note=note) if self._screen and note:
                self._release()
                render.show_note(self._screen, note)
            case Event("step_started", step=step) if self._screen and step:
                self._start(self._screen, step, event.text)
            case Event("step_finished", step=step):
                self._held_back = step
                if step and (step.status != "ok" or step.warnings or step.language != "sql"):
                    self._release()

    def finish(self, turn: Turn) -> None:
        if self._screen:
            self._release(tabled=bool(_TABLE_RULE.search(turn.answer or "")))
            render.show_outcome(self._screen, turn)
        for notice in turn.notices[-1:] if turn.status == "answered" else ():
            if notice not in self.notices:
                self._tell(notice)

    def _start(self, screen: Console, step: Step, heading: str) -> None:
        self._release()
        if heading != self._heading:
            screen.print(line(one_line(heading), "bold"))
        if not self._code_shown:
            render.show_call(screen, step)
        self._draft, self._heading, self._spinner.text = "", heading, line(f"Running {step.tool}", "dim")

    def _release(self, *, tabled: bool = False) -> None:
        if self._screen and self._held_back:
            render.show_result(self._screen, self._held_back, rows=0 if tabled else render.PREVIEW_ROWS)
            self._screen.print()
        self._held_back = None

    def _tell(self, notice: str) -> None:
        self.notices.append(notice)
        self._aside.print(line(notice, "yellow"), soft_wrap=True)

    def _below(self) -> RenderableType:
        if not self._draft:
            return self._spinner
        from iquery.models.replies import without_thinking

        written = without_thinking(self._draft).splitlines()[-max(1, self._aside.height // 2) :]
        return markdown("\n".join(written), self._aside) if written else self._spinner


def _bar(share: float | None, width: int = 24) -> str:
    if share is None:
        return ""
    done = round(share * width)
    return f" {'━' * done}{'╌' * (width - done)} {share:.0%}"
