"""A project: a folder of plain files that remembers a source, and collects its threads' records and reports."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from iquery.errors import SetupError, UsageError
from iquery.paths import folder_name, remove_tree, replacing
from iquery.records import Json, Thread, Turn
from iquery.text import one_line, shorten

if TYPE_CHECKING:
    from iquery.nodes.state import SourceRef

_FINDINGS_CHARS = 6000


@dataclass(frozen=True)
class Project:
    name: str
    home: Path

    def __post_init__(self) -> None:
        if not self.name.strip() or not self.name.isprintable():
            raise UsageError("A project needs a name of printable characters, such as --project churn.")

    @property
    def folder(self) -> Path:
        return self.home / "projects" / folder_name(self.name)

    @property
    def exists(self) -> bool:
        return self._source_file.exists()

    def source(self) -> "SourceRef":
        """The source that it remembers. A new project remembers none."""
        stored = self._read(self._source_file) if self.exists else {}
        db, dictionary, reading = stored.get("db", []), stored.get("dictionary", []), stored.get("reading", {})
        limits = stored.get("limits", {})
        if list(map(type, (db, dictionary, reading, limits))) != [list, list, dict, dict]:
            raise SetupError(f'In {self._source_file}, "db" and "dictionary" must be lists, and the rest objects.')
        return {"db": db, "dictionary": dictionary, "project": self.name, "reading": reading, "limits": limits}

    def remember(self, source: "SourceRef") -> None:
        uploaded = any(ref.startswith(f"{(self.home / 'threads').resolve()}{os.sep}") for ref in source["db"])
        if not uploaded and (not self.exists or source != self.source()):  # An upload goes with its thread.
            self._write(self._source_file, {**source})

    def keep(self, turn: Turn) -> None:
        self._write(self._turn_file(turn.thread_id, turn.number), turn.to_dict())

    def drop(self, turn: Turn) -> None:
        self._turn_file(turn.thread_id, turn.number).unlink(missing_ok=True)

    def lacks(self, thread_id: str, number: int) -> bool:
        """Whether it has yet to hear how that turn ended, as when a new question has cancelled its pause."""
        record = self._turn_file(thread_id, number)
        return not record.exists() or self._read(record).get("status") == "waiting"

    def keep_report(self, thread: Thread, report: Path) -> None:
        if report.is_relative_to(self.folder):
            return
        pictures = report.with_name(f"{report.stem}_files").glob("*") if report.suffix.lower() == ".md" else ()
        for file in filter(Path.is_file, [*pictures, report]):
            copy = self.folder / "reports" / folder_name(thread.id) / file.relative_to(report.parent)
            with replacing(copy) as draft:
                draft.write_bytes(file.read_bytes())

    def forget(self, thread_id: str) -> None:
        """A deleted thread's records go, and the project's copies of its reports."""
        remove_tree(self._thread_folder(thread_id))
        remove_tree(self.folder / "reports" / folder_name(thread_id))

    def findings(self) -> str:
        """Its latest answers that carry no warning, as context for a new thread."""
        records = sorted(self.folder.glob("threads/*/turn-*.json"), key=lambda path: path.stat().st_mtime_ns)
        lines: list[str] = []
        for turn in (Turn.from_dict(self._read(path)) for path in reversed(records)):
            if turn.status == "answered" and not turn.warnings:
                question, answer = shorten(one_line(turn.question), 200), shorten(one_line(turn.answer or ""), 600)
                lines.insert(0, f"- {turn.asked_at[:10]}: {question} => {answer}")
            if sum(map(len, lines)) > _FINDINGS_CHARS:
                break
        return "\n".join([f"Earlier findings of the project {self.name}:", *lines]) if lines else ""

    @property
    def _source_file(self) -> Path:
        return self.folder / "project.json"

    def _turn_file(self, thread_id: str, number: int) -> Path:
        return self._thread_folder(thread_id) / f"turn-{number:04}.json"

    def _thread_folder(self, thread_id: str) -> Path:
        return self.folder / "threads" / folder_name(thread_id)

    def _read(self, path: Path) -> Json:
        try:
            return dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise SetupError(f"{path} is not valid JSON ({error}). Fix it, or delete it.") from None

    def _write(self, path: Path, content: Json) -> None:
        with replacing(path) as draft:
            draft.write_text(json.dumps(content, ensure_ascii=False, indent=1), encoding="utf-8", errors="replace")
