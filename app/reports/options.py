"""What the user chose for an export, and whether it can work."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from iquery.errors import UsageError, needs_extra
from iquery.records import Thread, Turn

REPORT_FORMATS = (".html", ".pdf", ".docx", ".md", ".ipynb")
SHEET_FORMATS = (".csv", ".xlsx")


@dataclass(frozen=True)
class ExportOptions:
    turns: Sequence[int] | None = None  # By their numbers, from 1, in the order wanted.
    title: str | None = None
    appendix: bool = True
    summarize: bool = False
    step: int | None = None

    def check(self, path: Path) -> None:
        """Refuse what cannot work, before a model is paid for a summary."""
        kind = path.suffix.lower()
        if kind not in REPORT_FORMATS + SHEET_FORMATS:
            formats = ", ".join(REPORT_FORMATS + SHEET_FORMATS)
            raise UsageError(f"Cannot tell a format from the name {path.name!r}. End it with one of: {formats}.")
        if self.step is not None and kind in REPORT_FORMATS:
            raise UsageError(f"A {kind} file holds every step. Export to .csv or .xlsx for the result of one.")
        if kind in SHEET_FORMATS and (self.summarize or self.title):
            unfit = "summary" if self.summarize else "title"
            raise UsageError(f"A {kind} file has no place for a {unfit}. Export to .html, .pdf, .docx or .md.")
        if kind == ".docx":
            with needs_extra("reports"):
                import docx  # noqa: F401
        if kind == ".pdf":
            with needs_extra("pdf"):
                import typst  # noqa: F401

    def positions(self, thread: Thread) -> list[int]:
        """Of the chosen turns in `thread.turns`."""
        count = len(thread.turns)
        if not count:
            raise UsageError("This thread has no questions yet. Ask one first.")
        if self.turns is None:
            if kept := [at for at, turn in enumerate(thread.turns) if turn.status not in ("declined", "cancelled")]:
                return kept
            raise UsageError("Every turn of this thread was declined or cancelled. To export one, name it: --turns 1")
        if not self.turns:
            raise UsageError("No turn was chosen. Name some, such as --turns 1,3")
        for number in self.turns:
            if number not in range(1, count + 1):
                raise UsageError(f"There is no turn {number!r}: this thread has {count}. `iquery show` lists them.")
        return [number - 1 for number in dict.fromkeys(self.turns)]

    def chosen(self, thread: Thread) -> list[Turn]:
        return [thread.turns[position] for position in self.positions(thread)]
