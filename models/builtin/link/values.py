"""A table's stored values, and what the dictionary calls them, found whatever their case, spacing or number."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from iquery.data.catalog.naming import name_words, singular
from iquery.models.builtin import doubt
from iquery.models.builtin.domain import Domain
from iquery.models.builtin.language import has_han, spelling, vocabulary
from iquery.models.builtin.query import Compare, Field

_LONGEST_VALUE = 80
_FEW_ENOUGH_TO_SHORTEN = 15


def forms_of(text: str) -> dict[str, float]:
    """The spellings under which the text may be stored, each with its doubt."""
    said, synonyms = spelling(text), vocabulary().value_synonyms
    others = {*synonyms.get(said, ()), *synonyms.get(singular(said), ())}
    return {**dict.fromkeys(sorted(others), doubt.SYNONYM), singular(said): doubt.SLIGHT, said: 0} if said else {}


class Values:
    def __init__(self, domain: Domain, table: str) -> None:
        self.domain = domain
        self.incomplete: set[Field] = set()  # These have more values than the catalog keeps.
        self._index: dict[str, dict[Field, tuple[list[Any], float]]] = defaultdict(dict)
        for field in domain.fields(table):
            for key, value, loose in sorted(self._spellings(field), key=lambda found: found[2]):
                values, least = self._index[key].setdefault(field, ([], loose))
                if loose == least and value not in values:
                    values.append(value)

    @staticmethod
    def of(domain: Domain, table: str) -> "Values":
        return domain.catalog.remember((Values, table), lambda: Values(domain, table))

    def _spellings(self, field: Field) -> Iterator[tuple[str, Any, float]]:
        profile = self.domain.profile(field)
        stored = {str(value).casefold(): value for value in profile.values}
        for value, labels in self.domain.column(field).value_labels.items():
            if value.casefold() in stored or not profile.values_complete:
                yield from ((spelling(label), stored.get(value.casefold(), value), 0) for label in labels)
        if field.role != "text" or self.domain.is_copy(field):
            return
        values, complete = self.domain.catalog.values(field.table, field.column)
        if not complete:
            self.incomplete.add(field)
        for value in (value for value in values if len(value) <= _LONGEST_VALUE):
            yield spelling(value), value, 0
            if value[:1] in vocabulary().names["done"] and len(value) > 2:  # 已取消 is 取消.
                yield spelling(value[1:]), value, doubt.SLIGHT
            # Only in data about one thing has part of a value little else that it could mean.
            if self.domain.only_table and len(values) <= _FEW_ENOUGH_TO_SHORTEN and not profile.unique:
                yield from ((short, value, doubt.PART) for short in _without_last_word(value))

    def matching(self, forms: dict[str, float]) -> Iterator[tuple[Compare, float]]:
        for form, loose in forms.items():
            for field, (values, more) in self._index.get(form, {}).items():
                # A lone letter stands for a word only in a column of two or three such codes.
                is_letter = loose and len(form) == 1 and form.isascii()
                is_stray_letter = is_letter and self.domain.profile(field).distinct > 3
                if not is_stray_letter and not (more and loose == doubt.SYNONYM):
                    yield Compare(field, "in", tuple(values)), loose + more


def _without_last_word(value: str) -> Iterator[str]:
    if has_han(value):
        yield from (spelling(value[:-cut]) for cut in (1, 2) if len(value) - cut > 2)
    elif words := name_words(value)[:-1]:
        yield spelling("".join(words))
