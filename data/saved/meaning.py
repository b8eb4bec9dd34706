"""Whether a saved query still says what its question means.

A meaning moves with the conversation, the calendar or the dictionary. Each is told by setting what the query holds
against what the question names, so no wording is looked for. Doubt costs one model call, and so counts as a move.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from iquery.data.catalog import Catalog
from iquery.data.catalog.naming import name_words
from iquery.data.retrieval.words import keys_of
from iquery.data.saved.definitions import terms_used
from iquery.data.saved.mentions import dates_in, mentions, mentions_date, mentions_month
from iquery.data.schema import Column, Table
from iquery.data.sources.guard import parse_query
from iquery.errors import ToolError
from iquery.records import Step

_FLAGS = {"", "0", "1", "yes", "no", "y", "n", "true", "false", "是", "否"}  # They say no more than their column does.
_EPOCH = re.compile(r"[12]\d{9}(\d{3})?")
_CALENDAR_NAME = re.compile(r"\b(year|yr|quarter|qtr|month|week|day|date|period|season)\b|[年月日周季期]")


@dataclass(frozen=True)
class EarlierTurn:
    """An earlier turn of the conversation."""

    text: str  # Its words, code and results.
    queries: Sequence[str] = ()  # Empty where SQL alone did not answer it: it may then have laid down anything.


class Meaning:
    """A question beside its query, which has passed the guard."""

    def __init__(self, catalog: Catalog, question: str, sql: str) -> None:
        self._catalog = catalog
        self._tree = parse_query(sql, catalog.source.dialect)
        self._terms = terms_used(question, catalog.dictionary)
        self._said = "\n".join([question, *(term.definition for term in self._terms)])
        self._keys = set(keys_of(self._said))

    def leans_on(self, earlier: Sequence[EarlierTurn]) -> bool:
        """Whether the query holds something that its question leaves out, and that an earlier turn may have given."""
        unnamed = self._unnamed()
        if any(not turn.queries for turn in earlier):
            return bool(unnamed)
        return any(mentions(turn.text, part) for turn in earlier for part in unnamed)

    def may_be_narrowed_by(self, earlier: Sequence[EarlierTurn]) -> bool:
        """Whether, asked after those turns, the question could be about other rows than the query's."""
        if self.leans_on(earlier) or not all(turn.queries for turn in earlier):
            return True
        trees = [self._parsed(sql) for turn in earlier for sql in turn.queries]
        return not all(tree and _filters(tree) <= _filters(self._tree) for tree in trees)

    def has_unstated_time(self) -> bool:
        """Whether it fixes a moment that the question does not: then it stood for "now", or for "the latest"."""
        return any(
            (dates_in(literal.name) or _EPOCH.fullmatch(literal.name) or self._is_calendar_value(literal))
            and not self._states(literal)
            for literal in self._tree.find_all(exp.Literal)
        )

    def has_looked_up_value(self, before: Sequence[Step]) -> bool:
        """Whether it filters on what came first or last that day: in a step `before` it, or in a column's profile."""
        ranked = [
            step for step in before if (tree := self._parsed(step.code)) and tree.find(exp.Order, exp.Max, exp.Min)
        ]
        found = {str(cell) for step in ranked for row in step.rows for cell in row}
        for literal in _filter_values(self._tree):
            if literal.name.casefold() in _FLAGS or self._states(literal):
                continue
            for table, column in self._compared_with(literal):
                profile = self._catalog.known_profile(table)
                if profile and column.kind != "text" and column.name in profile.columns:
                    found.add(str(profile.columns[column.name].maximum))
            if literal.name in found:
                return True
        return False

    def follows_its_terms(self) -> bool:
        """Whether the query holds the very filter of each term that the question uses."""
        trees = [self._parsed(f"SELECT 1 WHERE {term.condition}") if term.condition else None for term in self._terms]
        if not all(tree and _filters(tree) <= _filters(self._tree) for tree in trees):
            return False
        # A filter that has since been dropped from a definition is one that nothing names.
        filtered = (found for node in _columns_in(self._tree, exp.Where) for found in self._resolve(node))
        return not trees or not self._unnamed() & {
            *(column.name for _, column in filtered),
            *(value.name for value in _filter_values(self._tree)),
        }

    def _parsed(self, sql: str) -> exp.Expr | None:
        try:
            return parse_query(sql, self._catalog.source.dialect)
        except ToolError:
            return None

    def _unnamed(self) -> set[str]:
        """The values, columns and tables of the query that the question does not account for."""
        unnamed, told_by_value = set(), set()
        for literal in _filter_values(self._tree):
            if self._states(literal):
                told_by_value |= {column.name for _, column in self._compared_with(literal)}
            elif literal.name.casefold() not in _FLAGS:
                unnamed.add(literal.name)
        columns = [
            found for node in self._tree.find_all(exp.Column) if not _joins(node) for found in self._resolve(node)
        ]
        named = {column.name for _, column in columns if self._names(column)}
        unnamed |= {column.name for _, column in columns} - named - told_by_value
        selecting = {node.name.casefold() for node in _columns_in(self._tree, exp.Where, exp.Group)}
        # "And by month?" names a column too, but only one that is measured or listed says what is asked about.
        has_subject = {name.casefold() for name in named} - selecting or any(map(self._names, self._tables))
        if not has_subject:
            unnamed |= {table.name for table in self._tables}
        return unnamed

    @cached_property
    def _tables(self) -> list[Table]:
        return self._catalog.tables_read(self._tree)

    def _resolve(self, node: exp.Column) -> list[tuple[Table, Column]]:
        return [(table, column) for table in self._tables if (column := table.column(node.name))]

    def _compared_with(self, literal: exp.Literal) -> list[tuple[Table, Column]]:
        test = literal.find_ancestor(exp.Predicate, exp.Select)
        nodes = test.find_all(exp.Column) if isinstance(test, exp.Predicate) else ()
        return [found for node in nodes for found in self._resolve(node)]

    def _names(self, thing: Table | Column) -> bool:
        return any(self._keys.intersection(keys_of(name)) for name in (thing.name, *thing.synonyms))

    def _states(self, literal: exp.Literal) -> bool:
        value = literal.name.strip("%")
        if dates := dates_in(value):
            return all(mentions_date(self._said, date) for date in dates)
        if value.isdecimal() and len(value) <= 2 and mentions_month(self._said, int(value)):
            return True
        labels = [label for _, column in self._compared_with(literal) for label in column.value_labels.get(value, ())]
        return any(mentions(self._said, text) for text in (value, *labels))

    def _is_calendar_value(self, literal: exp.Literal) -> bool:
        """As in `MONTH(day) = 5` or `week >= 23`. The 7 of `day > today - 7` or `today - day < 7` is a length."""
        test = literal.parent
        if not isinstance(test, exp.Predicate) or test.find(exp.Sub, exp.DateDiff, exp.TimestampDiff):
            return False
        return bool(test.find(exp.TimeToStr, exp.Extract)) or any(
            column.kind in ("date", "datetime") or _CALENDAR_NAME.search(" ".join(name_words(column.name)))
            for _, column in self._compared_with(literal)
        )


def _filter_values(tree: exp.Expr) -> Iterator[exp.Literal]:
    for literal in tree.find_all(exp.Literal):
        within = literal.find_ancestor(exp.Predicate, exp.Limit, exp.Select)
        is_format = isinstance(literal.parent, exp.TimeToStr)
        if within and not isinstance(within, exp.Select) and not is_format:
            yield literal


def _joins(column: exp.Column) -> bool:
    test = column.parent
    return isinstance(test, exp.EQ) and isinstance(test.left, exp.Column) and isinstance(test.right, exp.Column)


def _filters(tree: exp.Expr) -> set[str]:
    """Each condition and limit that keeps rows out, without its tables' aliases."""
    tests = [
        test for test in tree.find_all(exp.Predicate) if not (isinstance(test.this, exp.Column) and _joins(test.this))
    ]
    flags = [
        column for column in tree.find_all(exp.Column) if isinstance(column.parent, exp.Where | exp.Connector | exp.Not)
    ]
    return {_bare(node) for node in (*tests, *flags, *tree.find_all(exp.Limit, exp.Not, exp.Or))}


def _columns_in(tree: exp.Expr, *clauses: type[exp.Expr]) -> list[exp.Column]:
    return [column for clause in tree.find_all(*clauses) for column in clause.find_all(exp.Column)]


def _bare(node: exp.Expr) -> str:
    return node.transform(lambda each: exp.column(each.name.casefold()) if isinstance(each, exp.Column) else each).sql()
