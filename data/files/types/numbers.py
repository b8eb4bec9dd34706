"""Numbers as people write them: grouped, signed in brackets, with a currency or a per cent sign."""

import re
from dataclasses import dataclass

from iquery.data.files.names import shown
from iquery.data.files.types.shapes import Shape, TextColumn, TypedColumn, narrowed
from iquery.errors import SetupError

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
_INFINITY = re.compile(r"-?(?:[iI]nf|[iI]nfinity)")
_CONTACT_NAME = re.compile(
    r"\b(zip|(zip|post|postal) ?code|plz|(tele)?phone|(phone|mobile) (no|number)|tel|fax)\.?$"
    r"|(邮编|电话|手机号|身份证号?)$"
)
_CODE_NAME = re.compile(
    r"\b(version|section|clause|code|icd ?\d*|sku|id|no|ref)\.?$|(版本|[编单卡账]号|编码|代码|条码)$"
)
_SIGNS = {"", "+", "-", "−", "–", "()"}


def _spelling(mark: str, group: str) -> re.Pattern[str]:
    in_threes = rf"[1-9]\d{{0,2}}(?P<group>[{group}'’ ])\d{{3}}(?:(?P=group)\d{{3}})*"
    in_lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if group == "," else ""
    return re.compile(rf"(?P<whole>\d*|{in_threes}{in_lakhs})(?:[{mark}](?P<fraction>\d*))?(?P<power>[eE].*)?")


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_EXACT_PLACES = 4
_FLOAT_DIGITS = 17


@dataclass(frozen=True)
class WrittenNumber:
    digits: str
    sign: str
    unit: str
    readings: dict[str, re.Match[str]]
    """By decimal mark, for each mark with which it is a number."""


def parse_number(text: str) -> WrittenNumber | None:
    text = narrowed(text)
    if _INFINITY.fullmatch(text):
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


@dataclass
class NumberReader:
    """A column whose every value is a number."""

    column: TextColumn
    numbers: dict[Shape, WrittenNumber]

    @property
    def marks(self) -> set[str]:
        """The decimal marks with which every value is a number."""
        stored = self.column.index in self.column.grid.point_columns
        possible = {"."} if stored else set(_SPELLINGS)
        return possible.intersection(*(number.readings for number in self.numbers.values()))

    @property
    def evidence(self) -> str | None:
        """The decimal mark that this column shows its file to use."""
        if len(self.marks) != 1 or self.column.index in self.column.grid.point_columns or self._is_code():
            return None
        return min(self.marks)

    @property
    def grouping_mark(self) -> str | None:
        """The point of 1.200 beside 950. Decimals would be all padded with zeros (950.000), or none (1.2)."""
        marks = {mark for number in self.numbers.values() for mark in ".," if mark in number.digits}
        has_bare = any(re.fullmatch(r"9+", number.digits) for number in self.numbers.values())
        if len(self.marks) < 2 or len(marks) != 1 or not has_bare or self._is_code():
            return None
        return marks.pop() if self.column.first(rf"regexp_matches({self.column.cell}, '[.,]\d\d0')") else None

    def read(self, usual_mark: str | None) -> TypedColumn:
        column = self.column
        if self._is_code():
            return TypedColumn(f"c{column.index}")
        if misfit := self._misfit():
            return column.as_text(misfit[0].line, misfit[0].example, misfit[1])
        mark, remarks = self._decimal_mark(usual_mark)
        sql_type = self._type(mark)
        if sql_type is None:
            longest = max(self.numbers, key=lambda shape: len(shape.text))
            return column.as_text(longest.line, longest.example, "has more digits than a number holds")
        has_long_power = any(re.search(r"[eE]\+?\d{3}", shape.text) for shape in self.numbers)
        overflows = f"isinf(CAST({self._plain_sql(mark)} AS DOUBLE)) AND NOT contains({column.cell}, 'nf')"
        if has_long_power and (huge := column.first(overflows)):
            return column.as_text(*huge, "is too large for a number")

        comment = ""
        unit = max(number.unit for number in self.numbers.values())
        if unit:
            comment = "In per cent: 12.5 means 12.5%." if unit == "%" else f"In {unit}."
            remarks.append("read in per cent, so 12.5% is 12.5" if unit == "%" else f"read as amounts in {unit}")
        if any(number.sign == "()" for number in self.numbers.values()):
            remarks.append("numbers in brackets were read as negative")
        if any(re.search(r"\d *-$", shape.text) for shape in self.numbers):
            remarks.append("numbers with a minus after them were read as negative")
        return TypedColumn(f"CAST({self._plain_sql(mark)} AS {sql_type})", tuple(remarks), comment)

    def _is_code(self) -> bool:
        """Postal codes and telephone numbers would lose their leading zero or plus."""
        if all(re.fullmatch(r"\+[\d ]{8,}", shape.text) for shape in self.numbers):
            return True
        if any(re.match(r"0\d|\+\d{10,}$", shape.text) for shape in self.numbers):
            return True
        if self._are_months():
            return True
        name = self.column.name_in_words
        if _CONTACT_NAME.search(name):
            return all(re.fullmatch(r"[\d .]{4,}", shape.text) for shape in self.numbers)
        # Version 1.10 is not version 1.1, nor is part 12E3 part 12000. But pandas saves the id 7 as 7.0.
        odd = (not re.fullmatch(r"-?[\d,]+(\.0)?", shape.example) for shape in self.numbers)
        return bool(_CODE_NAME.search(name)) and any(odd)

    def _are_months(self) -> bool:
        """2024.1 is January and 2024.10 is October, but as numbers they are the same."""
        column = self.column
        if {shape.text for shape in self.numbers} != {"9999.9", "9999.99"}:
            return False
        return not column.first(rf"NOT regexp_full_match({column.cell}, '(19|20)\d\d\.([1-9]|1[012])')")

    def _misfit(self) -> tuple[Shape, str] | None:
        """The first value that can't be read on the same terms as the others."""
        marks = {"."} if self.column.index in self.column.grid.point_columns else set(_SPELLINGS)
        units = [number.unit for number in self.numbers.values() if number.unit]
        for shape, number in self.numbers.items():
            marks &= set(number.readings)
            if not marks:
                return shape, "has another decimal mark than other values"
            unmarked = not number.unit and ("%" not in units or shape.text == "0")
            if units and number.unit != units[0] and not unmarked:
                return shape, f"is not in {units[0]}, as other values are"
        return None

    def _decimal_mark(self, usual_mark: str | None) -> tuple[str, list[str]]:
        if len(self.marks) == 1:
            return min(self.marks), ["read with a decimal comma"] if self.marks == {","} else []
        doubtful = next((shape for shape, number in self.numbers.items() if re.search("[.,]", number.digits)), None)
        if doubtful is None:
            return ".", []
        number = self.numbers[doubtful]
        mark = usual_mark or ("." if number.unit in ("$", "£", "¥", "￥", "₹") and "," in number.digits else None)
        if mark is None:
            raise SetupError(
                f"{self.column.where(doubtful.line)}: {shown(doubtful.example)} could have decimals or thousands. "
                "Name the decimal mark: --decimal . or --decimal , (or IQUERY_DECIMAL)."
            )
        if self.column.grid.staging.settings.decimal or (mark == "." and "." in number.digits):
            return mark, []
        written = "comma" if "," in number.digits else "point"
        meaning = "marks decimals" if mark in number.digits else "groups thousands"
        return mark, [f"assumed that a {written} {meaning}; if not, set --decimal"]

    def _type(self, mark: str) -> str | None:
        parts = [number.readings[mark] for number in self.numbers.values()]
        whole = max(sum(map(str.isdigit, part["whole"])) for part in parts)
        places = max(len(part["fraction"] or "") for part in parts)
        if any(part["power"] for part in parts):
            return "DOUBLE" if whole <= _FLOAT_DIGITS else None
        if not places:
            fits = whole < 19 or not self.column.first(f"TRY_CAST({self._plain_sql(mark)} AS BIGINT) IS NULL")
            return "BIGINT" if fits else None
        if places <= _EXACT_PLACES and whole + places <= 18:
            return f"DECIMAL(18, {places})"
        longest = max(len(re.sub(r"\D", "", part[0]).lstrip("0")) for part in parts)
        if longest <= _FLOAT_DIGITS or (whole < 7 and places > 12):  # A float that some program printed in full.
            return "DOUBLE"
        return f"DECIMAL(38, {places})" if whole + places <= 38 else "DOUBLE" if whole <= _FLOAT_DIGITS else None

    def _plain_sql(self, mark: str) -> str:
        """The value as SQL spells a number."""
        cell = self.column.cell
        if mark == "." and all(re.fullmatch(r"-?\d+(\.\d+)?([eE][-+]?\d+)?", shape.text) for shape in self.numbers):
            return cell
        bare = f"regexp_replace({cell}, '{_UNIT}', '', 'g')" if any(n.unit for n in self.numbers.values()) else cell
        digits = f"regexp_extract({bare}, '{_DIGITS.replace(chr(39), chr(39) * 2)}')"
        plain = f"replace(regexp_replace({digits}, '[^-+0-9eE{mark}]', '', 'g'), ',', '.')"
        negative = f"regexp_matches({cell}, '^[^0-9]*[-−–(]|-[^0-9]*$')"
        signed = f"CASE WHEN {negative} THEN '-0' ELSE '0' END || {plain}"
        has_infinity = any(_INFINITY.fullmatch(shape.text) for shape in self.numbers)
        return f"if(contains({cell}, 'nf'), {cell}, {signed})" if has_infinity else signed
