"""Sums, averages and extremes of a column."""

from dataclasses import replace

from iquery.models.builtin.domain import is_called
from iquery.models.builtin.grammar.rewriting import Maybe, Result, Rules, present
from iquery.models.builtin.link.symbols import Scope, Symbol
from iquery.models.builtin.query import Compare, Field, Measure

rule = Rules()


def aggregated(scope: Scope, word: Symbol, field: Field) -> Measure | None:
    """Anything in order has extremes, but only a quantity has a sum or an average."""
    has_extremes = word.kind != "most" and word.value in ("min", "max") and field.role in ("number", "date")
    if has_extremes and is_called(field.column, "place"):  # The highest rank may be rank 1.
        return Measure(scope.choose(["min", "max"]), field)
    return Measure(word.value, field) if has_extremes or scope.domain.is_quantity(field) else None


@rule("aggregate|most|pick column? to aggregate|most|pick column?")
def end_to_end(scope: Scope, first: Symbol, key: Maybe, to: Symbol, last: Symbol, again: Maybe) -> Result:
    """from highest to lowest"""
    function = first.value.function if first.kind == "pick" else first.value
    keys = [Symbol("key", named.field) for named in present(key, again, first) if named.field]
    return [first.becomes("direction", "descending" if function == "max" else "ascending"), *keys[:1]]


@rule("column? compare aggregate column? table|condition|value?")
def against_average(scope: Scope, column: Maybe, word: Symbol, average: Symbol, again: Maybe, of: Maybe) -> Result:
    """price above the average; above the average price"""
    fields = {named.value for named in present(column, again)}
    if average.value != "avg" or len(fields) != 1 or (of and of.kind != "table"):
        return None
    field = fields.pop()
    measure = aggregated(scope, average, field)
    return (
        present((column or word).becomes("condition", Compare(field, word.value, (measure,))), of) if measure else None
    )


@rule("aggregate|most? count column")
def stored_count(scope: Scope, word: Maybe, count: Symbol, column: Symbol) -> Result:
    """the highest number of seats, where a column holds that number"""
    if not scope.domain.is_quantity(column.value) or not column.adjoins:
        return None
    if word or count.value == "total":
        return [word or count.becomes("aggregate", "sum"), column.led_by()]
    return [count.becomes("column", column.value).counting(column)] if scope.domain.is_tally(column.value) else None


@rule("aggregate? column aggregate|most column?")
def measure_after(scope: Scope, before: Maybe, column: Symbol, word: Symbol, following: Maybe) -> Result:
    """价格最高; whose price is the highest"""
    belongs_ahead = following and not following.lead and following.value.role == "number"
    if belongs_ahead or not (scope.head_last or (word.after("be") and column.in_clause)):
        return None
    if before:
        measure = aggregated(scope, before, column.value)
        return present(before.becomes("measure", measure), word, following) if measure else None
    measure = aggregated(scope, word, column.value)
    return present(column.becomes("measure", measure), following) if measure else None


@rule("aggregate|most value* table? column")
def measure_before(scope: Scope, word: Symbol, values: list[Symbol], table: Maybe, column: Symbol) -> Result:
    """average price; highest red item price"""
    measure = aggregated(scope, word, column.value)
    if not measure or not column.adjoins or (table and scope.head_last and table.after("of")):
        return None
    return present(word.becomes("measure", measure), *values, table and table.led_by("of"))


@rule("column measure")
def split_name(scope: Scope, column: Symbol, measure: Symbol) -> Result:
    """尾巴的平均长度"""
    return [measure] if scope.head_last and measure.value.of == column.value else None


@rule("aggregate and measure")
def shared_column(scope: Scope, word: Symbol, link: Symbol, last: Symbol) -> Result:
    """average and maximum price"""
    measure = aggregated(scope, word, last.value.of)
    return [word.becomes("measure", measure), link, last] if measure else None


@rule("measure and aggregate")
def shared_column_after(scope: Scope, first: Symbol, link: Symbol, word: Symbol) -> Result:
    """价格的最大值和最小值"""
    measure = aggregated(scope, word, first.value.of)
    return [first, link, word.becomes("measure", measure)] if measure else None


@rule("measure and column test?")
def shared_function(scope: Scope, first: Symbol, link: Symbol, column: Symbol, test: Maybe) -> Result:
    """average price and weight"""
    if test or column.lead or first.in_clause or not scope.domain.is_quantity(column.value):
        return None
    return [first, link, column.becomes("measure", replace(first.value, of=column.value))]


@rule("column and measure")
def shared_function_after(scope: Scope, column: Symbol, link: Symbol, last: Symbol) -> Result:
    """价格和重量的平均值"""
    if not scope.head_last or last.value.function in ("min", "max") or not scope.domain.is_quantity(column.value):
        return None
    return [column.becomes("measure", replace(last.value, of=column.value)), link, last]
