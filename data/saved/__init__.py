"""Questions and queries that a user has confirmed, kept in a SQL file that a team can edit."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from iquery.data.retrieval.words import likeness
from iquery.data.saved.definitions import definitions
from iquery.data.saved.meaning import EarlierTurn, Meaning
from iquery.errors import SetupError, ToolError, UsageError
from iquery.paths import replacing
from iquery.records import Record, Step
from iquery.settings import Settings
from iquery.text import one_line, shorten

if TYPE_CHECKING:
    from iquery.data.dataset import Dataset

_PREAMBLE = "-- iQuery's saved queries. Each starts with a question line, and may be edited by hand.\n"
_QUESTION_LINE = re.compile(r"^--[ \t]*question:[ \t]*(.*)\n?", re.I | re.M)
_SOURCE_LINE = re.compile(r"\A--[ \t]*source:[ \t]*(\S+)\s*", re.I)
_FACT_LINE = re.compile(r"^--[ \t]*(dictionary|documents|example only):[ \t]*(.*)\n?", re.I | re.M)
_LEANS = "it relied on an earlier turn of its conversation"
_LOOKED_UP = "it filters on a value that was the latest or the highest when it was saved"
_DATED = "its dates were those of the day when it was saved, and the question does not give them"
_MOST_SIMILAR = 3
_LEAST_LIKENESS = 0.25


@dataclass
class SavedQuery(Record):
    id: str
    question: str
    sql: str
    source: str | None = None  # Named only where a database has files beside it.
    problem: str | None = None  # Why it is set aside.
    example_only: str | None = None  # Why it never runs unasked.
    dictionary: str | None = None  # A digest of what the dictionary said about its question, where iQuery saved it.
    documents: str | None = None  # A digest of its thread's documents, where it came from a thread.


@dataclass(frozen=True)
class Circumstances:
    """What, besides the dictionary, gives a question in a thread its meaning."""

    earlier: Sequence[EarlierTurn] = ()
    documents: str = ""
    steps: Sequence[Step] = ()  # Those of its own turn that ran before the query.


@dataclass
class Lookup:
    exact: SavedQuery | None = None  # It may run with no model call.
    similar: list[SavedQuery] = field(default_factory=list)  # Examples for the model.
    notices: list[str] = field(default_factory=list)


class SavedQueries:
    def __init__(self, dataset: "Dataset", settings: Settings) -> None:
        self._dataset = dataset
        default = settings.home / "saved" / f"{dataset.primary.source.key}.sql"
        self.path: Path = (settings.saved_queries or default).expanduser().resolve()
        self._lock_path = settings.home / "saved" / f".{_digest(str(self.path))}.lock"

    def add(self, question: str, sql: str, source: str | None = None, asked: Circumstances | None = None) -> SavedQuery:
        """Save a query, in place of any for the same question."""
        question, sql = one_line(question), _bare(sql)
        if not _normal(question) or not sql:
            raise UsageError("A saved query needs both a question and its SQL.")
        if _QUESTION_LINE.search(sql) or _SOURCE_LINE.match(sql) or _FACT_LINE.search(sql):
            raise UsageError("The SQL has a line such as '-- question:', which the file gives a meaning. Remove it.")
        entry = SavedQuery(_id_of(question), question, sql, source if len(self._dataset.catalogs) > 1 else None)
        if problem := self._checked(entry).problem:
            raise UsageError(f"The query was not saved: {problem}")
        entry.dictionary = self._dictionary_digest(entry)
        if asked:
            entry.documents = _digest(asked.documents)
            if self.leans_on(asked.earlier, question, sql, source):
                entry.example_only = _LEANS
            elif self._meaning(entry).has_looked_up_value(asked.steps):
                entry.example_only = _LOOKED_UP
        with self._editing() as blocks:
            olds = {index: old for index, (old, _) in enumerate(blocks) if old and old.id == entry.id}
            if not olds:
                blocks.append((entry, _block(entry)))
            for index, old in olds.items():
                if entry.example_only and not old.example_only:
                    raise UsageError(f"The query was not saved over the one for this question: {entry.example_only}.")
                if old != entry:
                    blocks[index] = (entry, _block(entry))
        return self._judged(entry)

    def leans_on(self, earlier: Sequence[EarlierTurn], question: str, sql: str, source: str | None) -> bool:
        """Whether the query takes from earlier turns something that its question leaves out."""
        return Meaning(self._dataset.catalog(source), question, sql).leans_on(earlier)

    def all(self) -> list[SavedQuery]:
        return [self._judged(self._checked(entry)) for entry in self._entries()]

    def remove(self, id_or_question: str) -> SavedQuery:
        wanted = (id_or_question.strip(), _id_of(id_or_question))
        with self._editing() as blocks:
            found = next((entry for entry, _ in blocks if entry and entry.id in wanted), None)
            if found is None:
                raise UsageError(f"No saved query has the id or question {shorten(id_or_question, 60)!r}.")
            blocks[:] = [(entry, text) for entry, text in blocks if not entry or entry.id != found.id]
        return found

    def lookup(self, question: str, asked: Circumstances | None = None) -> Lookup:
        """What is saved for this question and for ones like it."""
        try:
            entries = self._entries()
        except SetupError as error:
            return Lookup(notices=[str(error)])
        found = Lookup()
        for entry in map(self._judged, map(self._checked, _most_alike(question, entries))):
            is_same = entry.id == _id_of(question)
            if entry.problem:
                found.notices.append(f'The saved query for "{entry.question}" is set aside: {entry.problem}')
            elif entry.example_only:
                found.similar.append(replace(entry, sql=f"-- Do not copy this: {entry.example_only}.\n{entry.sql}"))
                if is_same:
                    found.notices.append(f"The query saved for this question is not run: {entry.example_only}.")
            elif is_same and self._means_the_same(entry, asked or Circumstances()):
                found.exact = entry
                break
            else:
                found.similar.append(entry)
        return found

    def _judged(self, entry: SavedQuery) -> SavedQuery:
        """With what time and the dictionary have done to it."""
        if entry.problem:
            return entry
        meaning = self._meaning(entry)
        if entry.dictionary and entry.dictionary != self._dictionary_digest(entry):
            return replace(entry, problem="The dictionary has changed on this question. Confirm an answer again.")
        if not entry.dictionary and not meaning.follows_its_terms():
            return replace(entry, problem="It may not follow the dictionary's terms. Confirm an answer again.")
        return replace(entry, example_only=entry.example_only or (_DATED if meaning.has_unstated_time() else None))

    def _means_the_same(self, entry: SavedQuery, asked: Circumstances) -> bool:
        if entry.documents and entry.documents != _digest(asked.documents):
            return False
        return not (asked.earlier and self._meaning(entry).may_be_narrowed_by(asked.earlier))

    def _meaning(self, entry: SavedQuery) -> Meaning:
        return Meaning(self._dataset.catalog(entry.source), entry.question, entry.sql)

    def _dictionary_digest(self, entry: SavedQuery) -> str:
        return _digest(definitions(_normal(entry.question), self._dataset.catalog(entry.source).dictionary))

    def _checked(self, entry: SavedQuery) -> SavedQuery:
        from iquery.data.saved.fit import misfit

        try:
            return replace(entry, problem=misfit(self._dataset.catalog(entry.source), entry.sql))
        except ToolError as error:
            return replace(entry, problem=one_line(str(error)))

    def _entries(self) -> list[SavedQuery]:
        """Where a merge has left two for one question, the later counts."""
        return list({entry.id: entry for entry, _ in _blocks(self._read()) if entry}.values())

    def _read(self) -> str:
        try:
            data = self.path.read_bytes()
            text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        except FileNotFoundError:
            return ""
        except UnicodeError:
            raise SetupError(f"The saved queries in {self.path} are not UTF-8. Save the file as UTF-8.") from None
        except OSError as error:
            raise SetupError(f"The saved queries in {self.path} cannot be read: {error.strerror}.") from None
        return text.replace("\r\n", "\n")

    @contextmanager
    def _editing(self) -> Iterator[list[tuple[SavedQuery | None, str]]]:
        """Blocks that are not changed are written back as they were, comments and all."""
        from filelock import FileLock

        try:
            self._lock_path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self._lock_path):
                blocks = list(_blocks(self._read() or _PREAMBLE))
                yield blocks
                text = "\n\n".join(block.strip() for _, block in blocks if block.strip())
                with replacing(self.path) as draft:
                    draft.write_text(text + "\n", encoding="utf-8", errors="replace")
        except OSError as error:
            raise SetupError(f"The saved queries in {self.path} cannot be written: {error.strerror}.") from None


@lru_cache(maxsize=8)
def _blocks(text: str) -> tuple[tuple[SavedQuery | None, str], ...]:
    """The file in pieces: what precedes the first question, then each entry with its own text."""
    heads = list(_QUESTION_LINE.finditer(text))
    ends = [head.start() for head in heads] + [len(text)]
    blocks: list[tuple[SavedQuery | None, str]] = [(None, text[: ends[0]])]
    for head, end in zip(heads, ends[1:], strict=True):
        question, body = one_line(head[1]), text[head.end() : end]
        facts = {name.lower().replace(" ", "_"): value.strip() for name, value in _FACT_LINE.findall(body)}
        body = _FACT_LINE.sub("", body)
        source = _SOURCE_LINE.match(body)
        sql = _bare(body[source.end() :] if source else body)
        entry = SavedQuery(_id_of(question), question, sql, source[1] if source else None, **facts)
        blocks.append((entry, text[head.start() : end]))
    return tuple(blocks)


def _block(entry: SavedQuery) -> str:
    facts = {name: getattr(entry, name) for name in ("source", "example_only", "dictionary", "documents")}
    lines = "".join(f"-- {name.replace('_', ' ')}: {value}\n" for name, value in facts.items() if value)
    ends_in_comment = re.search(r"--|#", entry.sql.rpartition("\n")[2])
    return f"-- question: {entry.question}\n{lines}{entry.sql}" + ("\n;" if ends_in_comment else ";")


def _bare(sql: str) -> str:
    return sql.replace("\r\n", "\n").strip().rstrip("; \n")


def _normal(question: str) -> str:
    """Case, spacing and closing punctuation aside. Signs such as < and - change the meaning, so they stay."""
    return one_line(unicodedata.normalize("NFKC", question).casefold()).rstrip("?!.。 ")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


def _id_of(question: str) -> str:
    return _digest(_normal(question))


def _most_alike(question: str, entries: list[SavedQuery]) -> list[SavedQuery]:
    """The same question comes first."""
    own_id, scores = _id_of(question), likeness(question, [entry.question for entry in entries])
    ranked = sorted(zip(scores, entries, strict=True), key=lambda pair: (pair[1].id != own_id, -pair[0]))
    return [entry for score, entry in ranked[:_MOST_SIMILAR] if score >= _LEAST_LIKENESS or entry.id == own_id]
