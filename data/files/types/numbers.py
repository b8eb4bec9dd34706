"""Numbers as people write them: grouped, signed in brackets, with a currency or a per cent sign."""

import re
from dataclasses import dataclass

from iquery.data.files.types.shapes import narrowed

_UNIT = (
    r"%|(?:US|CA?|AU?|NZ|HK|NT|MX|R|S)?\$|[€£¥￥₹₩₽₺₪₫฿₱₦₴]|元|円|zł|Kč|kr\.?|Fr\.|Rs\.?|"
    r"USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|INR|HKD|TWD|SGD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|KRW|RUB"
)
_DIGITS = r"[.,]?[0-9](?:[0-9.,'’ ]*[0-9])?[.,]?(?:[eE][-+]?[0-9]{1,3})?"
_NUMBER = re.compile(
    rf"(?P<before>[-+−–( ]*)(?P<prefix>{_UNIT})?(?P<between>[-+−–( ]*)(?P<digits>{_DIGITS})"
    rf"(?P<after>[-) ]*)(?P<suffix>{_UNIT})?(?P<end>\)?)"
)
_ACCOUNTING_ZERO = re.compile(rf"(?P<prefix>{_UNIT}) *-|- *(?P<suffix>{_UNIT})")
INFINITY = re.compile(r"-?(?:[iI]nf|[iI]nfinity)")
_SIGNS = {"", "+", "-", "−", "–", "()"}


def _spelling(mark: str, group: str) -> re.Pattern[str]:
    in_threes = rf"[1-9]\d{{0,2}}(?P<group>[{group}'’ ])\d{{3}}(?:(?P=group)\d{{3}})*"
    in_lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if group == "," else ""
    return re.compile(rf"(?P<whole>\d*|{in_threes}{in_lakhs})(?:[{mark}](?P<fraction>\d*))?(?P<power>[eE].*)?")


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


@dataclass(frozen=True)
class WrittenNumber:
    digits: str
    sign: str
    unit: str
    readings: dict[str, re.Match[str]]
    """By decimal mark, for each mark with which it is a number."""


def parse_number(text: str) -> WrittenNumber | None:
    text = narrowed(text)
    if INFINITY.fullmatch(text):
        text = "1e0"  # As far as the column's type goes, it is any other float.
    if zero := _ACCOUNTING_ZERO.fullmatch(text):
        text = f"0{zero['prefix'] or zero['suffix']}"
    found = _NUMBER.fullmatch(text)
    if not found or (found["prefix"] and found["suffix"]):
        return None
    sign = "".join(found.group("before", "between", "after", "end")).replace(" ", "")
    digits = found["digits"]
    readings = {mark: match for mark, spelling in _SPELLINGS.items() if (match := spelling.fullmatch(digits))}
    if sign not in _SIGNS or not readings:
        return None
    return WrittenNumber(digits, sign, found["prefix"] or found["suffix"] or "", readings)


def number_sql(cell: str, mark: str, *, has_unit: bool = True) -> str:
    """The text of any such number, as SQL spells it."""
    bare = f"regexp_replace({cell}, '{_UNIT}', '', 'g')" if has_unit else cell
    digits = f"regexp_extract({bare}, '{_DIGITS.replace(chr(39), chr(39) * 2)}')"
    plain = f"replace(regexp_replace({digits}, '[^-+0-9eE{mark}]', '', 'g'), ',', '.')"
    negative = f"regexp_matches({cell}, '^[^0-9]*[-−–(]|-[^0-9]*$')"
    return f"CASE WHEN {negative} THEN '-0' ELSE '0' END || {plain}"
