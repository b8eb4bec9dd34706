"""A column of numbers: its decimal mark, and a type that holds every value exactly."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from iquery.data.files.questions import AmbiguousFile, FileReading
from iquery.data.files.types.numbers import INFINITY, WrittenNumber, number_sql, parse_number
from iquery.data.files.types.shapes import Shape, TextColumn, TypedColumn

_CONTACT_NAME = re.compile(
    r"\b(zip|(zip|post|postal) ?code|plz|(tele)?phone|(phone|mobile) (no|number)|tel|fax)\.?$"
    r"|(邮编|电话|手机号|身份证号?)$"
)
CODE_NAME = re.compile(
    r"\b(version|release|build|chapter|wbs|section|clause|code|icd ?\d*|sku|id|no|ref)\.?$"
    r"|(版本|[编单卡账]号|编码|代码|条码)$"
)
_MEASURE_NAME = re.compile(
    r"amount|price|cost|total|value|balance|rate|score|weight|sales|revenue|fee|hours|paid|qty|quantity|[额价费率量分]"
)
_OCTET = r"(25[0-5]|2[0-4]\d|1?\d\d?)"
_PLAIN = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")
_EXACT_PLACES = 4
_SAFE_DIGITS = 15  # A float holds any number of so many digits, and some of up to 17.
_FLOAT_DIGITS = 17


@dataclass
class NumberReader:
    """A column whose every value is spelled like a number."""

    column: TextColumn
    numbers: dict[Shape, WrittenNumber]

    @property
    def evidence(self) -> str | None:
        """The decimal mark that this column shows its file to use."""
        return min(self._marks) if len(self._marks) == 1 and not self._is_stored and not self._is_code else None

    @property
    def points_look_like_thousands(self) -> bool:
        """1.200 beside 950. Decimals would usually be all padded with zeros (950.000), or none (1.2)."""
        has_bare = any(re.fullmatch(r"9+", number.digits) for number in self.numbers.values())
        is_padded = any(re.search(r"\.\d\d0\b", shape.example) for shape in self.numbers)
        return len(self._marks) == 2 and has_bare and (is_padded or self._has_padded_amount()) and not self._is_code

    def read(self, usual_mark: str | None) -> TypedColumn:
        column = self.column
        if self._is_code:
            return TypedColumn(column.raw, holds_for="true" if self._has_leading_zero else None)
        if misfit := self._misfit():
            return column.as_text(misfit[0].line, misfit[0].example, misfit[1])
        mark, remarks = self._decimal_mark(usual_mark)
        plain = self._plain_sql(mark)
        sql_type = self._type(mark, plain)
        if sql_type is None:
            longest = max(self.numbers, key=lambda shape: len(shape.text))
            return column.as_text(longest.line, longest.example, "has more digits than a number holds")
        has_long_power = any(re.search(r"[eE]\+?\d{3}", shape.text) for shape in self.numbers)
        overflows = f"isinf(CAST({plain} AS DOUBLE)) AND NOT contains({column.cell}, 'nf')"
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
        holds_for = self._holds_for(sql_type) if plain == column.cell else None
        return TypedColumn(f"CAST({plain} AS {sql_type})", tuple(remarks), comment, holds_for=holds_for)

    @property
    def _is_stored(self) -> bool:
        return self.column.index in self.column.table.grid.point_columns

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks with which every value is a number."""
        possible = {"."} if self._is_stored else {".", ","}
        return possible.intersection(*(number.readings for number in self.numbers.values()))

    def _has_padded_amount(self) -> bool:
        has_unit = any(number.unit for number in self.numbers.values())
        return has_unit and bool(self.column.first(rf"regexp_matches({self.column.cell}, '\.\d\d0')"))

    @property
    def _has_leading_zero(self) -> bool:
        return any(re.match(r"0\d", shape.text) for shape in self.numbers)

    @cached_property
    def _is_code(self) -> bool:
        """Whether a number would not give the value back: it would lose a zero, a plus or its points."""
        column, texts = self.column, {shape.text for shape in self.numbers}
        if column.choices.type == "number":
            return False
        if self._has_leading_zero or any(re.match(r"\+\d{10,}$", text) for text in texts):
            return True
        if all(re.fullmatch(r"\+[\d ]{8,}", text) for text in texts):
            return True
        if any(re.fullmatch(r"\d\d+[eE]\d+", text) for text in texts):  # Part 12E3; a program would write 1.2E4.
            return True
        if all(text.count(".") == 3 for text in texts):
            return not column.first(rf"NOT regexp_full_match({column.cell}, '({_OCTET}\.){{3}}{_OCTET}')")
        if _CONTACT_NAME.search(column.name_in_words):
            return all(re.fullmatch(r"[\d .]{4,}", text) for text in texts)
        # Version 1.10 is not version 1.1, but pandas saves the id 7 as 7.0.
        odd = (not re.fullmatch(r"-?[\d,]+(\.0)?", shape.example) for shape in self.numbers)
        return (bool(CODE_NAME.search(column.name_in_words)) and any(odd)) or self._counts_after_the_point()

    @property
    def _may_count_after_the_point(self) -> bool:
        """No section, version or month is 1.05, or negative."""
        if self._is_stored or _MEASURE_NAME.search(self.column.name_in_words):
            return False
        return all(re.fullmatch(r"\d+(\.(0|[1-9]\d*))?", shape.example) for shape in self.numbers)

    def _counts_after_the_point(self) -> bool:
        """1.10 beside 1.1 or 1.9, or the month 2024.10 beside 2024.3: its zero is no padding."""
        fractions = {shape.example.partition(".")[2] for shape in self.numbers}
        lengths = {len(fraction) for fraction in fractions if fraction}
        if (
            not any(len(f) > min(lengths) and f.endswith("0") for f in fractions if f)
            or not self._may_count_after_the_point
        ):
            return False
        column, cell = self.column, self.column.cell
        if not column.first(rf"NOT regexp_full_match({cell}, '(19|20)\d\d\.([1-9]|1[012])')"):
            return True
        whole, part = f"split_part({cell}, '.', 1)", f"TRY_CAST(split_part({cell}, '.', 2) AS BIGINT)"
        before = f"(SELECT {cell} FROM {column.table.grid.name} WHERE {column.table.rows_sql})"
        twins = f"rtrim({cell}, '0') IN {before} OR {whole} || '.' || ({part} - 1) IN {before}"
        return bool(column.first(rf"regexp_matches({cell}, '\.\d+0$') AND ({twins})"))

    def _misfit(self) -> tuple[Shape, str] | None:
        """The first value that can't be read on the same terms as the others."""
        marks = {"."} if self._is_stored else {".", ","}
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
        if len(self._marks) == 1:
            return min(self._marks), ["read with a decimal comma"] if self._marks == {","} else []
        doubtful = next((shape for shape, number in self.numbers.items() if re.search("[.,]", number.digits)), None)
        if doubtful is None:
            return ".", []
        grid, number = self.column.table.grid, self.numbers[doubtful]
        if chosen := self.column.choices.decimal or grid.choices.decimal or grid.staging.settings.decimal:
            return chosen, []
        mark = usual_mark or ("." if number.unit in ("$", "£", "¥", "￥", "₹") and "," in number.digits else None)
        if mark is None:
            raise self._ambiguity(doubtful)
        if mark == "." and "." in number.digits:
            return mark, []
        written = "comma" if "," in number.digits else "point"
        meaning = "marks decimals" if mark in number.digits else "groups thousands"
        return mark, [f"assumed that a {written} {meaning}; if not, set --decimal"]

    def _ambiguity(self, shape: Shape) -> AmbiguousFile:
        number = parse_number(shape.example)
        assert number
        written, other = ".," if "." in number.digits else ",."
        sign = "" if number.sign in ("", "+") else "-"
        small = f"{Decimal(sign + number.digits.replace(written, '.')).normalize():f}"
        large = sign + number.digits.replace(written, "")
        readings = [
            FileReading(small, {"en": f"{small} (with decimals)", "zh": f"{small}（小数点）"}, {"decimal": written}),
            FileReading(large, {"en": f"{large} (with thousands)", "zh": f"{large}（千位分隔符）"}, {"decimal": other}),
        ]
        advice = "Name the decimal mark: --decimal . or --decimal , (or IQUERY_DECIMAL)."
        return self.column.ambiguity(shape.line, shape.example, readings, advice)

    def _type(self, mark: str, plain: str) -> str | None:
        parts = [number.readings[mark] for number in self.numbers.values()]
        whole = max(sum(map(str.isdigit, part["whole"])) for part in parts)
        places = max(len(part["fraction"] or "") for part in parts)
        if any(part["power"] for part in parts):
            return "DOUBLE" if whole <= _FLOAT_DIGITS else None
        if not places:
            fits = whole < 19 or not self.column.first(f"TRY_CAST({plain} AS BIGINT) IS NULL")
            return "BIGINT" if fits else None
        if places <= _EXACT_PLACES and whole + places <= 18:
            return f"DECIMAL(18, {places})"
        longest = max(len(re.sub(r"\D", "", part[0])) for part in parts)
        if longest <= _SAFE_DIGITS or not self.column.first(f"NOT ({_survives_as_float(plain)})"):
            return "DOUBLE"
        return f"DECIMAL(38, {places})" if whole + places <= 38 else None

    def _holds_for(self, sql_type: str) -> str:
        cell = self.column.cell
        places = {len(number.readings["."]["fraction"] or "") for number in self.numbers.values()}
        most = max(places)
        if sql_type == "BIGINT":
            return rf"regexp_full_match({cell}, '-?(0|[1-9]\d*)')"
        fewest = most if self._may_count_after_the_point else 1
        if sql_type == "DOUBLE":
            spelling = rf"-?(0|[1-9]\d{{0,16}})(\.\d{{{fewest},}})?([eE][-+]\d\d?)?"
            return f"regexp_full_match({cell}, '{spelling}') AND {_survives_as_float(cell)}"
        return rf"regexp_full_match({cell}, '-?(0|[1-9]\d*)(\.\d{{{fewest},{most}}})?')"

    def _plain_sql(self, mark: str) -> str:
        """The value as SQL spells a number."""
        cell = self.column.cell
        if mark == "." and all(_PLAIN.fullmatch(shape.text) for shape in self.numbers):
            return cell
        if mark == "," and all(re.fullmatch(r"-?\d+(,\d+)?", shape.text) for shape in self.numbers):
            return f"replace({cell}, ',', '.')"
        signed = number_sql(cell, mark, has_unit=any(number.unit for number in self.numbers.values()))
        has_infinity = any(INFINITY.fullmatch(shape.text) for shape in self.numbers)
        return f"if(contains({cell}, 'nf'), {cell}, {signed})" if has_infinity else signed


def _survives_as_float(number: str) -> str:
    """Whether a float is written back with the same digits."""

    def digits(text: str) -> str:
        return f"trim(regexp_replace({text}, '[eE].*|[^0-9]', '', 'g'), '0')"

    back = f"CAST(TRY_CAST({number} AS DOUBLE) AS VARCHAR)"
    return (
        f"CASE WHEN strlen({number}) <= {_SAFE_DIGITS + 1} THEN true WHEN {back} = {number} THEN true "
        f"ELSE {digits(back)} = {digits(number)} END"
    )
