"""A typed query in words: how the question was read. It is also what a clarification offers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from iquery.models.builtin.answer.voice import Voice, code
from iquery.models.builtin.domain import Domain
from iquery.models.builtin.query import (
    Compare,
    Condition,
    Defined,
    Field,
    Hop,
    Junction,
    Measure,
    Not,
    Query,
    Related,
    Request,
    fields_in,
)


@dataclass
class Describer:
    domain: Domain
    say: Voice
    qualify: bool = False  # Columns are named with their tables.
    noun: str = ""  # What rows are called.
    brief: bool = False  # Tables and joins go unsaid.

    def request(self, request: Request) -> str:
        say, query = self.say, request.query
        if query and request.topic == "drivers":
            return say("topic.drivers", target=self.value(query.outputs[0]))
        if query:
            reading = self.query(query)
            return say(f"answer.{request.topic}_of", reading=reading) if request.topic else reading
        names = say.join(dict.fromkeys([*map(code, request.tables), *map(self.value, request.fields)]), "item")
        topic = say(f"topic.{request.topic}")
        return say("topic.of", topic=topic, names=names) if names else topic

    def query(self, query: Query) -> str:
        say = self.say
        joins = [hop for hop in query.hops if not (self.brief or self.domain.is_twin(hop))]
        self.qualify = self.qualify or bool(joins)
        shown = [output for output in query.outputs if output not in query.groups or not query.measures]
        is_everything = len(shown) > 3 and shown == self.domain.fields(query.table)
        outputs = say("reading.all_columns") if is_everything else say.join(map(self.value, shown), "item")
        outputs = say("reading.distinct", outputs=outputs) if query.distinct else outputs
        parts = [
            outputs if self.brief else say("reading.rows", outputs=outputs, table=code(query.table)),
            joins and say("reading.joined", tables=say.join(map(self.joined, joins), "and")),
            query.conditions and say("reading.where", conditions=self.all_of(query.conditions)),
            query.groups and say("reading.groups", groups=say.join(map(self.bare, query.groups), "and")),
            query.having and say("reading.having", conditions=self.all_of(query.having)),
        ]
        if query.order:
            direction = "descending" if query.order.descending else "ascending"
            parts.append(say(f"reading.{direction}", key=self.bare(query.order.key)))
        elif query.limit:
            parts.append(say("reading.stored_order"))
        if query.limit:
            cut = "reading.place" if query.offset else "reading.limit"
            parts.append(say(cut, place=code(query.offset + 1), count=code(query.limit)))
        return say.join(part for part in parts if isinstance(part, str))

    def bare(self, item: Field | Measure) -> str:
        return self.value(item).removeprefix("the ")

    def joined(self, hop: Hop) -> str:
        """The key is named where there is more than one to choose from."""
        several = sum(other.target == hop.target for other in self.domain.hops(hop.table)) > 1
        key = ", ".join(hop.target_columns if hop.downward else hop.columns)
        return f"{code(hop.target)} ({code(key)})" if several else code(hop.target)

    def value(self, item: Field | Measure) -> str:
        if isinstance(item, Field):
            name = code(f"{item.table}.{item.column}" if self.qualify else item.column)
            return self.say("reading.part", part=self.say(f"reading.{item.part}"), field=name) if item.part else name
        if item.name:
            return code(item.name)
        if isinstance(item.when, Compare) and (flag := next(fields_in(item))) and item.when == self.domain.truth(flag):
            return self.say("measure.rate", of=self.value(flag))
        if item.function == "share":
            when = item.when and self.condition(item.when)
            return self.say("measure.share" if when else "measure.share_of_all", when=when)
        if not isinstance(item.of, Field):
            return self.say("measure.count_of", noun=self.noun) if self.noun else self.say("measure.count")
        return self.say(f"measure.{'distinct' if item.function == 'count' else item.function}", of=self.value(item.of))

    def all_of(self, conditions: Iterable[Condition]) -> str:
        return self.say.join(map(self.condition, conditions), "both")

    def condition(self, condition: Condition) -> str:
        say = self.say
        match condition:
            case Not(Related(having=None) as related):
                return self.related(related, "unrelated")
            case Not(Compare(left, "blank")):
                return say("condition.not_blank", left=self.value(left))
            case Not(Compare(left, "in", values)):
                return self.condition(Compare(left, "!=", values))
            case Not(inner):
                return say("condition.not", condition=self.condition(inner))
            case Junction(op, conditions):
                return f"({say.join(map(self.condition, conditions), 'or' if op == 'or' else 'both')})"
            case Related():
                return self.related(condition, "related")
            case Defined(_, sql):
                return code(sql)
        return self.compare(condition)

    def compare(self, compare: Compare) -> str:
        left, values = self.value(compare.left), [self.literal(value) for value in compare.values] or [""]
        listed = self.say.join(values, "or")
        return self.say(f"condition.{compare.op}", left=left, values=listed, first=values[0], last=values[-1])

    def literal(self, value: Any) -> str:
        if not isinstance(value, Query):
            return self.value(value) if isinstance(value, Field) else code(value)
        return f"({self.query(value)})" if value.conditions else self.value(value.outputs[0])

    def related(self, related: Related, phrase: str) -> str:
        inner = Describer(self.domain, self.say, qualify=True)
        having, conditions = related.having and inner.condition(related.having), inner.all_of(related.conditions)
        table = " → ".join(map(self.joined, related.hops))
        text = self.say("condition.related_having" if having else f"condition.{phrase}", table=table, having=having)
        return self.say("condition.related_where", related=text, conditions=conditions) if conditions else text
