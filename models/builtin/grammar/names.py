"""Words that only round out the name of a column."""

from dataclasses import replace

from iquery.data.naming import name_words
from iquery.models.builtin.grammar.rewriting import Result, Rules
from iquery.models.builtin.language import stem
from iquery.models.builtin.link.symbols import Scope, Symbol

rule = Rules()


@rule("column column")
def said_twice(scope: Scope, first: Symbol, second: Symbol) -> Result:
    """age is older; the month of the start date"""
    if replace(first.value, part="") != replace(second.value, part=""):
        return None
    text = f"{first.text} of {second.text}" if second.after("of") else first.text
    return [replace(first, value=first.value if first.value.part else second.value, text=text)]


@rule("column and column")
def shared_word(scope: Scope, first: Symbol, link: Symbol, second: Symbol) -> Result:
    """billing city and country; the name and size of the file: there may be a billing country, and a file name"""
    bare, full = (first, second) if " of " in second.text else (second, first)
    words, said = list(name_words(bare.value.column)), set(map(stem, name_words(full.text)))
    for field in scope.domain.fields(full.value.table) if bare.text.isalpha() and not second.lead else ():
        qualifier, *rest = name_words(field.column) or [""]
        is_shared = stem(qualifier) in said and qualifier in name_words(full.value.column)[:-1]
        if rest == words and is_shared and field != full.value and scope.choose([True, False]):
            return [symbol.becomes("column", field) if symbol is bare else symbol for symbol in (first, link, second)]
    return None


@rule("kind column")
def kind_of(scope: Scope, kind: Symbol, column: Symbol) -> Result:
    """kinds of colour"""
    return [kind.becomes("column", column.value)] if column.value.role == "text" and column.adjoins else None


@rule("column|value kind")
def with_kind(scope: Scope, named: Symbol, kind: Symbol) -> Result:
    """colour type"""
    return [named] if named.field and scope.domain.is_category(named.field) and not kind.lead else None


@rule("column count kind")
def how_many_kinds(scope: Scope, column: Symbol, count: Symbol, kind: Symbol) -> Result:
    """颜色有几种"""
    return [count, column.led_by()] if scope.head_last else None


@rule("whether column|value")
def whether(scope: Scope, word: Symbol, named: Symbol) -> Result:
    """是否付款: the column, and not the rows that say yes"""
    return [word.becomes("column", named.field)]


@rule("distinct|commonest column")
def values_of(scope: Scope, word: Symbol, column: Symbol) -> Result:
    """the most common refund: a `subject` is a column that cannot become a condition"""
    return [word, column.becomes("subject", column.value)] if scope.domain.truth(column.value) else None


@rule("topic column")
def topic_of(scope: Scope, topic: Symbol, column: Symbol) -> Result:
    """the distribution of refunded"""
    return [topic, column.becomes("subject", column.value)]


@rule("column topic")
def of_topic(scope: Scope, column: Symbol, topic: Symbol) -> Result:
    return [column.becomes("subject", column.value), topic]
