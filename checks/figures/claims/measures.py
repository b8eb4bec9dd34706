"""Which measures a claim about rows may mean. It is wrong only if it fails on every one."""

import re
from itertools import permutations

from iquery.checks.figures.comparisons import row_formulas
from iquery.checks.figures.draft import Draft
from iquery.checks.figures.results.evidence import Evidence, Series
from iquery.checks.figures.results.labels import columns_named
from iquery.checks.figures.results.quantities import Quantity, cell
from iquery.checks.figures.text import words
from iquery.data.retrieval.words import keys_of, thesaurus

MOST_PERIODS = 200
_LENGTH = re.compile(r"longe(?:r|st)|shorte(?:r|st)|talle(?:r|st)|[最更][长短]")
_COUNTED = re.compile(r"(?:^|[_的\W])([\u3400-\u9fff]{2})(?<!销量)(?:数量?|量)?(?=最[多少]|排名|[多少]于|比)")
_MONEY_COLUMN = re.compile(
    r"rev|sale|amount|total|sum|value|spen|profit|price|cost|pa[iy]|income|budget|fee|[额费价]|收入"
)


def measures_meant(draft: Draft, evidence: Evidence, phrase: str, setting: str = "") -> list[Quantity]:
    """Each as one row's formula. `phrase` says what is measured; `setting` is the rest of what leads up to it."""
    formulas = row_formulas(draft, evidence)
    named = columns_named(phrase, evidence) or columns_named(setting, evidence)
    if not named and _LENGTH.search(phrase):
        named = _of_the_kind(evidence, phrase)
    if words.RATE.search(f"{phrase} {setting}") or words.PER.search(f"{phrase} {setting}"):
        rates = [cell(column, 0) for column in evidence.measures if not column.is_additive]
        rates += [formula for formula in formulas if formula.sign == "/"]
        amounts = [cell(column, 0) for column in evidence.measures[:6] if column.is_additive]
        if not rates:
            ratios = [top / bottom for top, bottom in permutations(amounts, 2)]
            is_a_share = not words.PER.search(f"{phrase} {setting}")
            return [ratio for ratio in ratios if not (is_a_share and ratio.value > 1)] + amounts
        return [rate for rate in rates if rate.columns & set(named)] or rates
    columns = named or _counting(evidence, phrase) or _of_the_kind(evidence, phrase) or evidence.measures
    return [cell(column, 0) for column in columns] + [each for each in formulas if each.refs[0].column in columns]


def _counting(evidence: Evidence, phrase: str) -> list[Series]:
    """The columns that count what a Chinese phrase counts, as `orders` does for 订单数."""
    meant = {key for noun in _COUNTED.findall(phrase) for key in thesaurus().get(noun, ())}
    return [column for column in evidence.measures if meant and column.is_whole and meant & set(keys_of(column.words))]


def _of_the_kind(evidence: Evidence, phrase: str) -> list[Series]:
    """Where the words name no column, as across languages, they may still tell a count from a sum or a length."""
    if _LENGTH.search(phrase):
        return [column for column in evidence.measures if column.unit and column.unit.dimension in ("time", "length")]
    counts, is_money = words.COUNTS.search(phrase), words.MONEY.search(phrase)
    if counts and not is_money:
        return [column for column in evidence.measures if column.is_whole]
    return (
        [column for column in evidence.measures if not column.is_whole]
        if is_money and not counts and _has_no_whole_sum(evidence)
        else []
    )


def _has_no_whole_sum(evidence: Evidence) -> bool:
    return not any(column.is_whole and _MONEY_COLUMN.search(column.words) for column in evidence.measures)
