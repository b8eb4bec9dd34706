"""Reads a question file, and finds what lies beside it."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from iquery.errors import UsageError

_DATABASE_PLACES = ("{0}.sqlite", "{0}.duckdb", "{0}.db", "{0}/{0}.sqlite")
_DICTIONARY_PLACES = ("dictionaries/{0}.md", "database_description/{0}")
_DIALECTS = {"postgresql": "postgres", "mariadb": "mysql"}


@dataclass(frozen=True)
class Question:
    id: str
    db: str
    text: str
    gold: tuple[str, ...]  # Any of these is right. None at all: the data cannot answer it.
    evidence: str = ""
    dialect: str = ""
    hardness: str = ""


def read_questions(path: Path) -> list[Question]:
    questions: dict[str, Question] = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", _text_of(path)), 1):
        if not line.strip():
            continue
        try:
            question = _question(json.loads(line), number)
        except json.JSONDecodeError:
            raise UsageError(f"Line {number} of {path} is not JSON. Write one JSON object a line.") from None
        except ValueError as error:
            raise UsageError(f"Line {number} of {path}: {error}") from None
        if questions.setdefault(question.id, question) is not question:
            raise UsageError(f"Line {number} of {path} repeats the id {question.id!r}. Give each question its own.")
    if not questions:
        raise UsageError(f'{path} holds no questions. Write one a line, as {{"question": "...", "sql": "..."}}.')
    return list(questions.values())


def database_beside(file: Path, name: str) -> Path | None:
    places = (file.parent / "databases" / place.format(name) for place in _DATABASE_PLACES)
    return next((path for path in places if path.is_file()), None)


def dictionary_beside(file: Path, name: str) -> list[Path]:
    return [path for place in _DICTIONARY_PLACES if name and (path := file.parent / place.format(name)).exists()]


def _text_of(path: Path) -> str:
    try:
        data = path.read_bytes()
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise UsageError(f"The question file {path} cannot be read: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save the questions as UTF-8 JSON Lines.") from None


def _question(item: Any, number: int) -> Question:
    if not isinstance(item, dict) or not isinstance(item.get("question"), str) or not item["question"].strip():
        raise ValueError('it needs an object with a "question".')
    if "sql" not in item:
        raise ValueError('it needs "sql": the gold query, or null if the data cannot answer the question.')
    alternatives = item.get("sql_alternatives") or []
    gold = [] if item["sql"] is None or not isinstance(alternatives, list) else [item["sql"], *alternatives]
    if not isinstance(alternatives, list) or not all(isinstance(sql, str) for sql in gold):
        raise ValueError('"sql" must be text, and "sql_alternatives" a list of texts.')
    db, evidence, dialect, hardness = (str(item.get(key) or "") for key in ("db", "evidence", "dialect", "hardness"))
    if db in (".", "..") or any(mark in db for mark in "/\\\0"):
        raise ValueError('"db" must be a name, not a path. To give a path or a URL, use --db.')
    identity = str(item.get("id", f"line-{number}"))
    return Question(identity, db, item["question"], tuple(gold), evidence, _DIALECTS.get(dialect, dialect), hardness)
