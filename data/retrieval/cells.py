"""Finds tables by the values that a question names, from a sample of their first rows."""

import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from iquery.data.catalog import Catalog
from iquery.data.catalog.profile import first_rows_sql
from iquery.data.catalog.secret_columns import secret_among
from iquery.data.retrieval.words import content_words
from iquery.data.schema import Table, ValueMatch
from iquery.errors import ToolError

SAMPLE_ROWS = 300
SAMPLE_SECONDS = 2.0  # A question. Tables that it doesn't reach wait for the next.
_MOST_COLUMNS = 30
_MOST_VALUES = 100_000
_LONGEST = 40
_MOST_WORDS = 12
_MOST_MATCHES = 5
_REGION_ENDINGS = {"省", "市", "区", "县"}  # Stored, but seldom said.
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")


class CellIndex:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._seen: set[str] = set()
        self._values: dict[str, list[ValueMatch]] = defaultdict(list)
        self._parts: dict[str, list[ValueMatch]] = defaultdict(list)
        self._size = 0
        self._lock = threading.Lock()

    def sample(self, tables: Iterable[Table]) -> None:
        """Views are left out, since their first row may cost as much as all."""
        deadline = time.monotonic() + SAMPLE_SECONDS
        with self._lock:
            for table in tables:
                if time.monotonic() > deadline or self._size > _MOST_VALUES:
                    return
                if table.full_name not in self._seen and table.kind != "view":
                    self._seen.add(table.full_name)
                    self._read(table)

    def _read(self, table: Table) -> None:
        source = self._catalog.source
        texts = (column for column in table.columns if column.kind == "text" or not column.type)
        columns = [column for column in texts if not column.secret][:_MOST_COLUMNS]
        if not columns:
            return
        sql = first_rows_sql(source, table, ", ".join(source.quote(column.name) for column in columns), SAMPLE_ROWS)
        try:
            rows = source.probe(sql, max_rows=SAMPLE_ROWS, timeout=SAMPLE_SECONDS).rows
        except ToolError:
            return
        secret = secret_among(columns, rows)
        for column, cells in zip(columns, zip(*rows, strict=True), strict=False):
            if column.name in secret:
                continue
            for value in dict.fromkeys(cell for cell in cells if isinstance(cell, str) and 1 < len(cell) <= _LONGEST):
                if any(map(str.isalpha, value)):
                    self._add(ValueMatch(table.full_name, column.name, value, 100))

    def _add(self, match: ValueMatch) -> None:
        words = _WORD.findall(match.value.casefold())
        self._values[" ".join(words)].append(match)
        if len(words) > 2 and words[-1] in _REGION_ENDINGS:
            self._values[" ".join(words[:-1])].append(match)
        for word in words:
            if len(word) > 3 and len(self._parts[word]) < _MOST_MATCHES:
                self._parts[word].append(match)
        self._size += 1

    def named_in(self, question: str, unknown_words: Iterable[str]) -> list[list[ValueMatch]]:
        """Where each value in the question is stored. A word that nothing else explains may be part of a value."""
        words = _WORD.findall(question.casefold())
        stretches = (
            " ".join(words[start:end])
            for start in range(len(words))
            for end in range(start + 1, min(start + _MOST_WORDS, len(words)) + 1)
        )
        whole = {text: self._values[text] for text in stretches if text in self._values and content_words(text)}
        explained = {word for text in whole for word in text.split()}
        parts = [self._parts.get(word, []) for word in sorted(unknown_words) if word not in explained]
        near = [[replace(match, score=85) for match in matches] for matches in parts if matches]
        return [list(matches) for matches in whole.values()] + near
