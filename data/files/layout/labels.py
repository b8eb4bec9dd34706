"""The words that name a row of totals. A label alone proves nothing: Total is also a company."""

import re
import statistics
from collections.abc import Callable, Sequence

Statistic = Callable[[Sequence[float]], float]

# Without lookarounds: DuckDB runs these too.
_GAP = "[ \u3000]*"
_SUM = rf"(?:[合共小累]{_GAP}[计計]|[总總]{_GAP}[计計和额額数數]|汇总|匯總)"
_SUBTOTAL = r"sub-? ?totals?|zwischensumme|sous-total"
_BARE = (
    rf"(?:grand |net |overall )?totals?|total (?:amount|sum|general|général)|{_SUBTOTAL}|total[et]|totaal|totaux|sum|"
    rf"summ[ae]|gesamt\S*|insgesamt|итого|всего|합계|(?:[本当當][页頁日月期季年]|金额|总)?{_SUM}(?:金额|金額)?|总金额"
)
_BALANCE = (
    r"(?:(?:opening|closing|beginning|starting|ending|previous) balance|(?:anfangs|end|eröffnungs|schluss)saldo|"
    r"(?:(?:alter|neuer|letzter) )?kontostand|(?:anfangs|end)bestand|saldovortrag)"
    r"(?: (?:as of|as at|on|am|vom|per) .*)?|"
    r"(?:balance )?(?:brought|carried) forward|balance [bc]/[fd]|(?:期初|期末|年初)余额|[承过][前次]页|上[年期月]结转"
)
_CARRIED = "übertrag"
_RESULT = r"(?:net|gross|operating) (?:\w+ )?(?:income|profit|loss|earnings)|(?:净|毛|营业)利润?|利润总额"
_EVERYTHING = r"all(?: .*)?|both(?: .*)?|every(?:one|thing)|overall|world|全[国部省市体区]|所有.*"
STATISTICS: dict[str, Statistic] = {
    r"average|avg|mean|overall|平均[值数]?|均值": statistics.fmean,
    r"median|中位数": statistics.median,
    r"(?:row |record )?count|rows|records|计数|[个笔条]数": len,
    r"min(?:imum)?|最[小低]值?": min,
    r"max(?:imum)?|最[大高]值?": max,
    r"st(?:d|andard)?\.? ?dev(?:iation)?|标准差": statistics.stdev,
}
_END = r"(?: ?[(（].*)?\.? ?[:：]?"

_GROUP_SUM = rf"totals?|summe|(?:ins)?gesamt|gesamtsumme|{_SUBTOTAL}"
_OF_A_GROUP = rf".*[ -](?:{_GROUP_SUM}|ergebnis)|(?:{_GROUP_SUM}|sum of)[ :].*|\S+summe|{_CARRIED}|.*{_SUM}|{_SUM}.*"

TOTAL = rf"(?i)(?:{_BARE}|{_BALANCE}|{_RESULT}|{_OF_A_GROUP}){_END}"
STATISTIC = rf"(?i)(?:.* )?(?:{'|'.join(STATISTICS)}){_END}"
MAX_LABEL_BYTES = 80


def is_summary_label(cell: str) -> bool:
    return len(cell) < MAX_LABEL_BYTES and bool(re.fullmatch(TOTAL, cell) or re.fullmatch(STATISTIC, cell))


def is_bare_total(cell: str) -> bool:
    """`Total`, unlike `East Total` or `Total Wine`."""
    return _is(_BARE, cell)


def is_balance(cell: str) -> bool:
    return _is(_BALANCE, cell)


def may_be_transfer(cell: str) -> bool:
    """German has one word for a sum that is carried over and for a transfer."""
    return _is(_CARRIED, cell)


def is_result(cell: str) -> bool:
    """A difference of totals, such as net income."""
    return _is(_RESULT, cell)


def names_everything(cell: str) -> bool:
    """Such a word may be one category among others, as in the tables of statistics offices."""
    return _is(_EVERYTHING, cell) or (is_bare_total(cell) and not re.search(rf"(?i){_SUBTOTAL}|[小本当當累]", cell))


def statistic_of(cell: str) -> Statistic | None:
    return next((function for words, function in STATISTICS.items() if _is(f"(?:.* )?(?:{words})", cell)), None)


def _is(words: str, cell: str) -> bool:
    return bool(re.fullmatch(f"(?i)(?:{words}){_END}", cell))
