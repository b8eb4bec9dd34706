"""Reads a language's grammar file. languages/en.grammar.toml explains the notation."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from iquery.models.builtin.compose import (
    amounts,
    asks,
    columns,
    conditions,
    figures,
    followups,
    rankings,
    relations,
    shares,
    tails,
    things,
    thresholds,
    topics,
)
from iquery.models.builtin.language import language_file
from iquery.text import Language

_OF_PHRASES = (amounts, conditions, relations, columns, things, rankings, figures, shares, thresholds)
_OF_QUESTIONS = (asks, tails, followups, topics)


@dataclass(frozen=True)
class Slot:
    name: str
    kinds: tuple[str, ...]
    is_optional: bool


@dataclass(frozen=True)
class Rule:
    kind: str
    slots: tuple[Slot, ...]
    meaning: Callable[..., Any]
    arguments: tuple[str, ...]  # The slots that `meaning` is given, by name.


@cache
def rules_by_first_kind(language: Language) -> dict[str, list[tuple[Rule, int]]]:
    """Under each kind of phrase, the rules that may begin with it, and the slot that it then fills."""
    index = defaultdict(list)
    for rule in rules(language):
        for position, slot in enumerate(rule.slots):
            for kind in slot.kinds:
                index[kind].append((rule, position))
            if not slot.is_optional:
                break
    return dict(index)


def rules(language: Language) -> Iterator[Rule]:
    modules = {module.__name__.rpartition(".")[2]: module for module in _OF_PHRASES + _OF_QUESTIONS}
    for kind, section in language_file(language, "grammar").items():
        for pattern, meaning in section.items():
            if call := re.fullmatch(r"(\w+)\.(\w+)\((.*)\)", meaning):
                function = getattr(modules[call[1]], call[2])
                yield Rule(kind, _slots(pattern), function, tuple(re.findall(r"\w+", call[3])))
            else:
                yield Rule(kind, _slots(pattern), _as_it_is, (meaning,))


def _slots(pattern: str) -> tuple[Slot, ...]:
    slots: list[Slot] = []
    for element in pattern.split():
        kinds = tuple(element.removesuffix("?").split("|"))
        earlier = sum(slot.kinds[0] == kinds[0] for slot in slots)
        slots.append(Slot(f"{kinds[0]}{earlier + 1}" if earlier else kinds[0], kinds, element.endswith("?")))
    return tuple(slots)


def _as_it_is(context: object, value: Any) -> Any:
    return value
