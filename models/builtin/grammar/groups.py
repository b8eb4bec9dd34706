"""What to sort by, and what to group by."""

from iquery.models.builtin.grammar.rewriting import Maybe, Result, Rules, present
from iquery.models.builtin.link.symbols import Scope, Symbol

rule = Rules()


@rule("sort|direction by direction? table? column|measure rate?")
def sorted_by(scope: Scope, word: Symbol, by: Symbol, way: Maybe, table: Maybe, key: Symbol, rate: Maybe) -> Result:
    """sorted by price"""
    return None if rate else present(word, way, table and table.led_by("of"), by.becomes("key", key.value))


@rule("by table? column|measure sort|direction")
def by_sorted(scope: Scope, by: Symbol, table: Maybe, key: Symbol, word: Symbol) -> Result:
    """by price, descending; 按价格排序"""
    is_key = key.kind == "measure" or key.value.role in ("number", "date")
    return present(table and table.led_by("of"), by.becomes("key", key.value), word) if is_key else None


@rule("direction|sort table? column rate?")
def order_of(scope: Scope, word: Symbol, table: Maybe, key: Symbol, rate: Maybe) -> Result:
    """in descending order of price"""
    return present(word, table, key.becomes("key", key.value)) if (table or key).after("of") and not rate else None


@rule("each|by table? column rate|value|answer|text?")
def group(scope: Scope, word: Symbol, table: Maybe, column: Symbol, following: Maybe) -> Result:
    """for each colour; but not "by colour red", nor "by refund rate\""""
    goes_on = following and not following.lead and (following.kind != "value" or following.field == column.value)
    is_asked_of_table = table and scope.head_last and (column.lead or scope.domain.is_quantity(column.value))
    is_agent = word.after("relation") and following and not following.lead  # made by the firm Acme
    is_of_another = table and not scope.domain.same_things(table.value, column.value.table)
    if goes_on or is_agent or is_asked_of_table or is_of_another or not column.adjoins:
        return None
    return present(column.becomes("group", column.value).led_by(word.kind), following)


@rule("group and column")
def further_group(scope: Scope, first: Symbol, link: Symbol, column: Symbol) -> Result:
    """by colour and size"""
    if column.lead or link.text.startswith((",", "，")) or scope.domain.is_quantity(column.value):
        return None
    return [first, column.becomes("group", column.value)]
