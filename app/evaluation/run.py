"""Asks each question of a file through the real graph."""

import hashlib
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from iquery.app.evaluation.files import append_outcome, earlier_outcomes, write_misses
from iquery.app.evaluation.judge import blank_outcome, judge, run_gold
from iquery.app.evaluation.questions import Question, database_beside, dictionary_beside, read_questions
from iquery.app.evaluation.report import Report, Score
from iquery.data.sources.location import Database, references
from iquery.errors import ModelError, SetupError, ToolError, UsageError
from iquery.paths import folder_name, make_private
from iquery.settings import load_settings
from iquery.text import one_line

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

    from iquery.app.agent import IQueryAgent

OnProgress = Callable[[Score, int, int], None]
"""Told each outcome, how many questions are done, and how many there are."""

_MOST_FAILURES_IN_A_ROW = 3


def evaluate(
    file: str | Path,
    *,
    model: "str | BaseChatModel | None" = None,
    db: Database | Sequence[Database] | None = None,
    dictionary: str | Path | Sequence[str | Path] = (),
    output: str | Path | None = None,
    only_db: Sequence[str] = (),
    limit: int | None = None,
    fresh: bool = False,
    careful: bool = False,
    on_progress: OnProgress | None = None,
    **settings: Any,
) -> Report:
    """Outcomes that `output`, a folder, holds already are used again unless `fresh`. Other keywords are settings."""
    from iquery.models.model import default_model_name, name_of

    path = Path(file).expanduser().absolute()
    if limit is not None and limit < 1:
        raise UsageError("The limit must be 1 or more.")
    questions = _chosen(read_questions(path), only_db)
    configured = load_settings(**settings)
    name = name_of(model) if model else default_model_name(configured)
    make_private(configured.home)
    label = (
        f"{name} (careful{f', with {configured.second_model}' if configured.second_model else ''})" if careful else name
    )
    folder = Path(output).expanduser() if output else configured.home / "evaluations" / _run_name(path, label)
    report = Report(path, label, [], folder.absolute() / "results.jsonl", folder.absolute() / "misses.md")
    given: list[Any] = list(db) if isinstance(db, list | tuple) else [db] if db else []
    dictionaries = [Path(dictionary)] if isinstance(dictionary, str | Path) else list(map(Path, dictionary))
    with _holding(folder), tempfile.TemporaryDirectory(prefix="iquery-eval-") as home, ExitStack() as stack:
        # A home of its own keeps threads out of the user's store, even when the run is killed.
        examiner = _Examiner(path, model, name, given, dictionaries, {**settings, "home": home, "threads": ""}, careful)
        stack.callback(examiner.close)
        runnable = [question for question in questions if examiner.setting_of(question)]
        if not runnable:
            wanted = path.parent / "databases" / f"{questions[0].db}.sqlite"
            raise SetupError(f"No question's database is here, such as {wanted}. Put it there, or give --db.")
        questions = runnable[:limit] if limit else questions
        stack.callback(lambda: write_misses(report.misses_file, label, report.outcomes))
        _run(questions, examiner, report, {} if fresh else earlier_outcomes(report.results_file), on_progress)
    return report


def _run(
    questions: Sequence[Question],
    examiner: "_Examiner",
    report: Report,
    earlier: dict[str, Score],
    on_progress: OnProgress | None,
) -> None:
    failures = 0
    for question in questions:
        setting = examiner.setting_of(question)
        if setting is None:
            outcome = blank_outcome(question, "no_database")
        elif (key := _digest(question, setting.stamp, report.model)) in earlier:
            outcome = earlier[key]
            report.resumed += 1
        else:
            outcome = examiner.examine(question, setting, key)
            append_outcome(report.results_file, outcome)
            if outcome.verdict != "gold_failed":
                failures = 0 if outcome.key else failures + 1
        report.outcomes.append(outcome)
        if on_progress:
            on_progress(outcome, len(report.outcomes), len(questions))
        if failures == _MOST_FAILURES_IN_A_ROW:
            raise ModelError(
                f"Stopped after {failures} failures in a row; the same command resumes. "
                f"The last: {one_line(outcome.answer or '')}"
            )


@dataclass(frozen=True)
class _Setting:
    """What a question is asked of."""

    db: Sequence[Database]
    dictionary: Sequence[Path]
    is_beside: bool  # The database came with the questions, so the user's own dictionary is not about it.
    stamp: str


class _Examiner:
    """Keeps one agent open, for the database of the latest question."""

    def __init__(
        self,
        file: Path,
        model: "str | BaseChatModel | None",
        model_name: str,
        db: Sequence[Database],
        dictionary: Sequence[Path],
        overrides: dict[str, Any],
        careful: bool,
    ) -> None:
        self._file, self._model, self._model_name, self._careful = file, model, model_name, careful
        self._db, self._dictionary, self._overrides = db, dictionary, overrides
        self._settings: dict[str, _Setting | None] = {}
        self._open: tuple[_Setting, IQueryAgent] | None = None

    def setting_of(self, question: Question) -> _Setting | None:
        """None where its database is absent."""
        if question.db not in self._settings:
            self._settings[question.db] = self._find(question.db)
        return self._settings[question.db]

    def examine(self, question: Question, setting: _Setting, key: str) -> Score:
        agent = self._agent_for(setting)
        agent.reset()
        try:
            golds = run_gold(agent.dataset().primary.source, question)
        except ToolError as error:
            return blank_outcome(question, "gold_failed", one_line(str(error)))
        started = time.monotonic()
        try:
            turn = agent.ask(self._worded(question))
        except UsageError as error:  # Such as a question past the limit on length.
            return replace(blank_outcome(question, "failed", str(error)), key=key)
        turn.usage.seconds = round(time.monotonic() - started, 3)
        outcome = judge(question, golds, turn, agent.dataset())
        agent.delete(turn.thread_id)
        return replace(outcome, key="" if turn.status == "failed" and turn.resumable else key)

    def close(self) -> None:
        if self._open:
            self._open[1].close()
        self._open = None

    def _find(self, name: str) -> _Setting | None:
        is_beside = bool(name) and not self._db
        found = database_beside(self._file, name) if is_beside else None
        if is_beside and not found:
            return None
        configured = load_settings(**self._overrides)
        db = [found] if found else self._db
        dictionary = self._dictionary or dictionary_beside(self._file, name)
        places = references(db or ([configured.db] if configured.db else []))
        read = [*dictionary, *([] if is_beside or dictionary else configured.dictionary)]
        files = [file for path in read for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
        contents = [file.read_bytes() for file in files if file.is_file()]
        return _Setting(db, dictionary, is_beside, _digest(places, contents, configured.base_url))

    def _agent_for(self, setting: _Setting) -> "IQueryAgent":
        from iquery.app.agent import IQueryAgent

        if not self._open or self._open[0] is not setting:
            self.close()
            agent = IQueryAgent(setting.db or None, setting.dictionary, self._model, learn=False, **self._overrides)
            agent.careful = self._careful
            if setting.is_beside:
                agent.settings.dictionary = []
            self._open = (setting, agent)
        return self._open[1]

    def _worded(self, question: Question) -> str:
        """The built-in analyst would take a hint for more of the question."""
        has_hint = question.evidence.strip() and self._model_name != "builtin"
        return f"{question.text}\n\nHint: {question.evidence}" if has_hint else question.text


def _chosen(questions: list[Question], only_db: Sequence[str]) -> list[Question]:
    names = {question.db for question in questions}
    if unknown := set(only_db) - names:
        raise UsageError(f"No question is about {min(unknown)!r}. The file's databases: {', '.join(sorted(names))}.")
    return [question for question in questions if not only_db or question.db in only_db]


@contextmanager
def _holding(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise UsageError(f"Another run is writing to {folder}. Wait for it, or give another --output.") from None
    except OSError as error:
        raise UsageError(f"{folder} cannot be the output folder: {error.strerror}. Give another --output.") from None
    try:
        yield
    finally:
        lock.release()


def _run_name(file: Path, model: str) -> str:
    return folder_name(f"{file.stem}-{model}-{_digest(str(file))[:6]}")


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
