"""Questions and queries that a user has confirmed, kept in a SQL file that a team can edit."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from iquery.data.retrieval.words import likeness
from iquery.errors import SetupError, ToolError, UsageError
from iquery.paths import replacing
from iquery.records import Record
from iquery.settings import Settings
from iquery.text import one_line, shorten

if TYPE_CHECKING:
    from iquery.data.dataset import Dataset

_PREAMBLE = "-- iQuery's saved queries. Each starts with a question line, and may be edited by hand.\n"
_QUESTION_LINE = re.compile(r"^--[ \t]*question:[ \t]*(.*)\n?", re.I | re.M)
_SOURCE_LINE = re.compile(r"\A--[ \t]*source:[ \t]*(\S+)\s*", re.I)
_MOST_SIMILAR = 3
_LEAST_LIKENESS = 0.25

_LEANS_ON_CONTEXT = re.compile(
    r"""
    ^(?:and|but|or|also|now|then|so|ok|okay|yes|no|only|just|instead|same|again|by|per|with|without|excluding|except)\b
    | ^(?:what|how)\ about\b | ^(?:why|how\ many|how\ much|which\ ones?)\W*$ | ^(?:for|in)\ [\w\s-]+\W*$
    | \b(?:those|these|them|(?<!\bin\ )it|instead|again|previous\ (?:one|result|query|answer)
        |the\ (?:above|former|latter|rest)|the\ same\ (?:for|but|by|thing)|as\ before
        |(?:of|for|by|in|from|do|break|split|sort|plot|is)\ (?:that|this)\b(?!\ (?:year|quarter|month|week))
        |that\ (?:one|group|result|number|list))\b
    | ^(?:\w+\ ){1,4}(?:they|their|its|he|she|his|her)\b
    | ^(?:那|再|还有|然后|只看|换成|改成|按.{1,8}(?:分|拆)(?:一下|开)?\W*$) | 呢\W*$
    | 其中|[他她它]们|[这那](?:些|个(?!月|季度|星期)|批|部分)|上述|上面|刚才|同样|前面
    """,
    re.X,
)
_RELATIVE_TIME = re.compile(
    r"\b(?:today|yesterday|tomorrow|now|ago|currently|recent\w*|ytd|to date|so far"
    r"|(?:this|last|past|next|previous|current) (?:\w+ )?(?:hour|day|week|month|quarter|year)s?)\b"
    r"|[今昨明去][天日年]|[本上下这]个?(?:周|星期|月|季度)|最近|过去|至今|目前"
)
_FIXED_DATE = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


@dataclass
class SavedQuery(Record):
    id: str
    question: str
    sql: str
    source: str | None = None  # Named only where a database has files beside it.
    problem: str | None = None  # Why it is set aside.


@dataclass
class Lookup:
    exact: SavedQuery | None = None  # It may run with no model call.
    similar: list[SavedQuery] = field(default_factory=list)  # Examples for the model.
    notices: list[str] = field(default_factory=list)


def is_self_contained(question: str) -> bool:
    """Whether it means the same in any conversation, unlike "and for women?". Doubt counts as no."""
    return not _LEANS_ON_CONTEXT.search(_normal(question))


class SavedQueries:
    def __init__(self, dataset: "Dataset", settings: Settings) -> None:
        self._dataset = dataset
        default = settings.home / "saved" / f"{dataset.primary.source.key}.sql"
        self.path: Path = (settings.saved_queries or default).expanduser().resolve()
        self._lock_path = settings.home / "saved" / f".{_digest(str(self.path))}.lock"

    def add(self, question: str, sql: str, source: str | None = None) -> SavedQuery:
        """Save a query, in place of any for the same question."""
        question, sql = one_line(question), _bare(sql)
        if not _normal(question) or not sql:
            raise UsageError("A saved query needs both a question and its SQL.")
        if _QUESTION_LINE.search(sql) or _SOURCE_LINE.match(sql):
            raise UsageError("The SQL has a line that starts with '-- question:' or '-- source:'. Remove that line.")
        entry = SavedQuery(_id_of(question), question, sql, source if len(self._dataset.catalogs) > 1 else None)
        if problem := self._checked(entry).problem:
            raise UsageError(f"The query was not saved: {problem}")
        with self._editing() as blocks:
            places = [place for place, (old, _) in enumerate(blocks) if old and old.id == entry.id]
            if not places:
                blocks.append((entry, _block(entry)))
            for place in places:
                if blocks[place][0] != entry:
                    blocks[place] = (entry, _block(entry))
        return entry

    def all(self) -> list[SavedQuery]:
        return [self._checked(entry) for entry in self._entries()]

    def remove(self, id_or_question: str) -> SavedQuery:
        wanted = (id_or_question.strip(), _id_of(id_or_question))
        with self._editing() as blocks:
            found = next((entry for entry, _ in blocks if entry and entry.id in wanted), None)
            if found is None:
                raise UsageError(f"No saved query has the id or question {shorten(id_or_question, 60)!r}.")
            blocks[:] = [(entry, text) for entry, text in blocks if not entry or entry.id != found.id]
        return found

    def lookup(self, question: str, *, follow_up: bool) -> Lookup:
        """What is saved for this question and for ones like it. `follow_up`: the thread has earlier turns."""
        try:
            entries = self._entries()
        except SetupError as error:
            return Lookup(notices=[str(error)])
        found = Lookup()
        for entry in map(self._checked, _most_alike(question, entries)):
            if entry.problem:
                found.notices.append(f'The saved query for "{entry.question}" is set aside: {entry.problem}')
            elif entry.id == _id_of(question) and _may_run_again(entry, follow_up):
                found.exact = entry
                break
            else:
                found.similar.append(entry)
        return found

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
        source = _SOURCE_LINE.match(body)
        sql = _bare(body[source.end() :] if source else body)
        entry = SavedQuery(_id_of(question), question, sql, source[1] if source else None)
        blocks.append((entry, text[head.start() : end]))
    return tuple(blocks)


def _block(entry: SavedQuery) -> str:
    source = f"-- source: {entry.source}\n" if entry.source else ""
    ends_in_comment = re.search(r"--|#", entry.sql.rpartition("\n")[2])
    return f"-- question: {entry.question}\n{source}{entry.sql}" + ("\n;" if ends_in_comment else ";")


def _bare(sql: str) -> str:
    return sql.replace("\r\n", "\n").strip().rstrip("; \n")


def _normal(question: str) -> str:
    """Case, spacing and closing punctuation aside. Signs such as < and - change the meaning, so they stay."""
    return one_line(unicodedata.normalize("NFKC", question).casefold()).rstrip("?!.。 ")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


def _id_of(question: str) -> str:
    return _digest(_normal(question))


def _may_run_again(entry: SavedQuery, follow_up: bool) -> bool:
    """ "Last month", saved with that month's dates, would go on answering for the wrong month."""
    if _RELATIVE_TIME.search(_normal(entry.question)) and _FIXED_DATE.search(entry.sql):
        return False
    return not follow_up or is_self_contained(entry.question)


def _most_alike(question: str, entries: list[SavedQuery]) -> list[SavedQuery]:
    """The same question comes first."""
    own_id, scores = _id_of(question), likeness(question, [entry.question for entry in entries])
    ranked = sorted(zip(scores, entries, strict=True), key=lambda pair: (pair[1].id != own_id, -pair[0]))
    return [entry for score, entry in ranked[:_MOST_SIMILAR] if score >= _LEAST_LIKENESS or entry.id == own_id]
