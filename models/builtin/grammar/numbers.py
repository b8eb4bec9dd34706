"""Numbers and dates become tests (above 5, from 2 to 9), limits (top 3) and places (the 2nd)."""

from dataclasses import replace

from iquery.models.builtin.grammar.rewriting import Maybe, Result, Rules, present
from iquery.models.builtin.link.symbols import OPPOSITE, PERCENT, Scope, Symbol, Test

rule = Rules()


@rule("ordinal_mark test")
def mark_before(scope: Scope, mark: Symbol, test: Symbol) -> Result:
    """第2"""
    return [mark.becomes("ordinal", test.value.number)] if scope.head_last and test.value.is_bare else None


@rule("test ordinal_mark")
def mark_after(scope: Scope, test: Symbol, mark: Symbol) -> Result:
    """2nd"""
    return [test.becomes("ordinal", test.value.number)] if test.value.is_bare else None


@rule("ordinal degree")
def nth_best(scope: Scope, place: Symbol, degree: Symbol) -> Result:
    """第二高"""
    kind, function = degree.value.split()
    return [place.becomes(kind, function), place.led_by()]


@rule("test unit|share")
def with_unit(scope: Scope, test: Symbol, unit: Symbol) -> Result:
    """5 kg; 5%"""
    if unit.lead or not test.value.is_bare:
        return None
    return [test.becomes("test", replace(test.value, unit=unit.value or PERCENT))]


@rule("unit test")
def with_sign(scope: Scope, sign: Symbol, test: Symbol) -> Result:
    """$5"""
    return None if sign.text.isalnum() else [sign.becomes("test", replace(test.value, unit=sign.value))]


@rule("between? test to|and test")
def span(scope: Scope, between: Maybe, low: Symbol, link: Symbol, high: Symbol) -> Result:
    """between 5 and 9; 5 to 9"""
    first, last = low.value, high.value
    if (link.kind == "and" and not between) or {first.op, last.op} != {"="} or first.field != last.field:
        return None
    if first.unit and last.unit and first.unit != last.unit:
        return None
    values = tuple(sorted(first.values + last.values))
    return [(between or low).becomes("test", Test("between", values, first.unit or last.unit, first.field))]


@rule("not? compare column? test")
def compared(scope: Scope, denial: Maybe, word: Symbol, column: Maybe, test: Symbol) -> Result:
    """at least 5; no more than 5; above age 5"""
    if test.value.op != "=":
        return None
    if denial and not word.after("have", "relation", "at"):
        word, denial = denial.becomes("compare", OPPOSITE[word.value]), None
    made = word.becomes("test", replace(test.value, op=word.value))
    return present(denial, word.becomes("column", column.value), made.led_by()) if column else present(denial, made)


@rule("test column|table? bound")
def bounded(scope: Scope, test: Symbol, between: Maybe, bound: Symbol) -> Result:
    """5 or more; 5岁以上"""
    return present(test.becomes("test", replace(test.value, op=bound.value)), between) if test.value.op == "=" else None


@rule("test or|and test")
def several(scope: Scope, first: Symbol, link: Symbol, second: Symbol) -> Result:
    """5 or 6"""
    a, b = first.value, second.value
    if a.op not in ("=", "in", "both") or b.op != "=" or a.field != b.field or (a.field and a.field.role == "date"):
        return None
    return [first.becomes("test", Test("in" if link.kind == "or" else "both", a.values + b.values, b.unit, a.field))]


@rule("top test")
def top(scope: Scope, word: Symbol, test: Symbol) -> Result:
    """top 3"""
    return [word.becomes("limit", (test.value.number, word.value))] if test.value.is_bare else None


@rule("test aggregate|most|commonest|pick")
def several_best(scope: Scope, test: Symbol, best: Symbol) -> Result:
    """the 3 highest"""
    if not test.value.is_bare or best.lead or scope.head_last:
        return None
    return [test.becomes("limit", (test.value.number, "")), best]
