"""What is said of a table's rows: how many there are, which has the most, and for each of them."""

from iquery.data.naming import name_words, singular
from iquery.models.builtin.grammar.comparing import tested
from iquery.models.builtin.grammar.rewriting import Maybe, Result, Rules, present
from iquery.models.builtin.language import stem
from iquery.models.builtin.link.symbols import Scope, Symbol
from iquery.models.builtin.query import Measure

rule = Rules()


def count_of(scope: Scope, counted: Symbol, distinct: object = None) -> Measure | None:
    if counted.kind in ("column", "subject"):
        # With a `supplier` column in `local_suppliers`, the suppliers may be its values or the rows.
        names_rows = stem(counted.text.casefold()) in map(stem, name_words(counted.value.table)[-1:])
        may_differ = names_rows and not distinct and not scope.domain.profile(counted.value).unique
        if may_differ and counted.value.role == "text" and scope.choose([True, False]):
            return Measure("count", counted.value.table)
        return Measure("distinct", counted.value) if distinct or not scope.domain.is_quantity(counted.value) else None
    return None if distinct and counted.kind != "table" else Measure("count", counted.value)


@rule("by table condition?")
def by_table(scope: Scope, by: Symbol, table: Symbol, following: Maybe) -> Result:
    """books by author; but not "written by authors", nor "by the author Poe\""""
    describes = following and following.field and following.field.table == table.value
    is_agent = by.after("relation") or (following and describes and (not following.lead or scope.choose([True, False])))
    return present(
        table.led_by(*by.lead, "at") if is_agent else table.becomes("group", table.value).led_by("by"), following
    )


@rule("each condition* table|rows")
def each_table(scope: Scope, word: Symbol, between: list[Symbol], table: Symbol) -> Result:
    return [*between, word.becomes("group", table.value) if table.value else table]


@rule("each end")
def of_each(scope: Scope, word: Symbol, end: Symbol) -> Result:
    """the colours, and how many there are of each"""
    return [end]


@rule("each count")
def each_of_them(scope: Scope, word: Symbol, count: Symbol) -> Result:
    """红色和蓝色各有多少"""
    return [count] if scope.head_last else None


@rule("count distinct? condition* table? table|rows|column|subject")
def count_before(
    scope: Scope, word: Symbol, distinct: Maybe, between: list[Symbol], owner: Maybe, counted: Symbol
) -> Result:
    """how many red items; the number of different item colours"""
    if owner and (counted.lead or counted.kind != "column" or scope.head_last):
        made = count_before(scope, word, distinct, between, None, owner)
        return made and [*made, counted]
    if word.value == "rows" or not all(symbol.adjoins for symbol in present(*between, owner, counted)):
        return None
    word = word.led_by(*word.lead, "distinct") if distinct else word
    measure = None if scope.head_last and counted.lead else count_of(scope, counted, distinct)
    if not measure:
        return None
    return present(word.becomes("measure", measure).counting(counted), *between, owner and owner.led_by("of"))


@rule("table|rows|column count")
def count_after(scope: Scope, counted: Symbol, word: Symbol) -> Result:
    """item count; 商品有多少"""
    if (word.lead and not scope.head_last) or (
        counted.kind == "column" and (word.value == "rows" or counted.after("which"))
    ):
        return None
    measure = count_of(scope, counted)
    return [counted.becomes("measure", measure).counting(counted)] if measure else None


@rule("aggregate table")
def total_rows(scope: Scope, word: Symbol, table: Symbol) -> Result:
    """total items"""
    is_count = word.value == "sum" and not table.lead and (scope.head_last or singular(table.text) != table.text)
    return [word.becomes("measure", Measure("count", table.value)).counting(table)] if is_count else None


@rule("count condition?")
def count_alone(scope: Scope, word: Symbol, condition: Maybe) -> Result:
    """how many are red. In "how many cats", the value tells whose rows are counted."""
    field = condition.field if condition and not condition.lead else None
    if field and field.role == "text" and scope.domain.profile(field).unique:
        return None
    return present(word.becomes("measure", Measure("count", field and field.table)), condition)


@rule("measure test")
def measure_test(scope: Scope, measure: Symbol, test: Symbol) -> Result:
    """whose number of items is above 2"""
    applies = (measure.in_clause or scope.head_last) and not test.after("of")
    compare = tested(scope, measure.value, test.value) if applies else None
    return [measure.becomes("condition", compare)] if compare else None


@rule("test condition* distinct? table|column|rows")
def number_of_rows(scope: Scope, test: Symbol, between: list[Symbol], distinct: Maybe, counted: Symbol) -> Result:
    """with more than 2 items; but "list 2 items" is a limit"""
    if test.value.is_bare and test.lead <= {"ask", "which", "be", "of"} and not test.in_clause:
        return present(test.becomes("limit", (test.value.number, "")), *between, distinct, counted)
    measure = count_of(scope, counted) if counted.adjoins and not (test.value.is_bare and test.after("at")) else None
    compare = measure and tested(scope, measure, test.value)
    return [test.becomes("condition", compare), *between] if compare else None


@rule("table|measure aggregate|most")
def best_after(scope: Scope, measured: Symbol, word: Symbol) -> Result:
    """商品最多; 平均价格最高"""
    if word.value not in ("min", "max") or not (scope.head_last or word.after("be")):
        return None
    inner = measured.value if measured.kind == "measure" else word.kind == "most" and count_of(scope, measured)
    return [measured.becomes("pick", Measure(word.value, inner)).counting(measured)] if inner else None


@rule("aggregate|most condition* distinct? measure|table|rows|column")
def best_before(scope: Scope, word: Symbol, between: list[Symbol], distinct: Maybe, measured: Symbol) -> Result:
    """the most items; the highest average price. A "total count" is only the count."""
    inner = measured.value if measured.kind == "measure" else word.kind == "most" and count_of(scope, measured)
    if not inner or measured.lead - {"of", "distinct"}:
        return None
    if (word.value, inner.function) in (("sum", "count"), ("avg", "share")):
        return [*between, measured.led_by(*word.lead)]
    word = word.led_by(*word.lead, "distinct") if distinct or measured.after("distinct") else word
    word = word.counting(measured)
    return [word.becomes("pick", Measure(word.value, inner)), *between] if word.value in ("min", "max") else None


@rule("commonest|most")
def commonest(scope: Scope, word: Symbol) -> Result:
    """the most common; 哪种最多"""
    stands_alone = word.kind == "commonest" or scope.head_last
    return [word.becomes("pick", Measure(word.value, Measure("count")))] if stands_alone else None


@rule("by|direction measure")
def by_measure(scope: Scope, word: Symbol, measure: Symbol) -> Result:
    """by number of items: nothing is grouped by a figure, so it is what to sort by"""
    if word.kind == "by":
        return [word.becomes("key", measure.value)]
    return [word, measure.becomes("key", measure.value)] if measure.after("of") else None


@rule("not table")
def absent(scope: Scope, denial: Symbol, table: Symbol) -> Result:
    """with no items"""
    return [denial.becomes("absent", table.value)]


@rule("top|test")
def limit_alone(scope: Scope, word: Symbol) -> Result:
    """the top seller; 最高的3个"""
    if word.kind == "top":
        return [word.becomes("limit", (1, word.value))] if word.value in ("min", "max") else None
    is_limit = scope.head_last and word.value.is_bare and word.after("of")
    return [word.becomes("limit", (word.value.number, ""))] if is_limit else None
