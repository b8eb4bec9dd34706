"""The second stage begins: linked words combine into phrases, the smallest first.

Both languages share the rules. Where they put words in opposite orders, there is a rule for each order.
"""

from collections.abc import Sequence

from iquery.models.builtin.grammar import conditions, counts, groups, measures, names, numbers
from iquery.models.builtin.grammar.rewriting import rewritten
from iquery.models.builtin.link.symbols import Scope, Symbol

RULES = [rule for part in (names, numbers, measures, groups, conditions, counts) for rule in part.rule]


def phrases_of(symbols: Sequence[Symbol], scope: Scope) -> list[Symbol]:
    return rewritten(symbols, RULES, scope)
