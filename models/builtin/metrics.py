"""Questions that name a metric.

The grammar knows no metrics, and needs none: the name gives way to "the number of" the metric's rows, and the splits
and filters that are read around that go to `query_metrics`.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from sqlglot import exp

from iquery.data.metrics import SemanticLayer, metrics_named
from iquery.models.builtin.domain import Domain
from iquery.models.builtin.query import Field, Measure, Query, Related, Request, Unreadable
from iquery.models.builtin.render import Renderer
from iquery.records import Json
from iquery.text import language_of

_COUNT_OF = {"en": " number of {} ", "zh": " {} 的数量"}
_ASKS_HOW_MANY = re.compile(r"\bhow (?:many|much)\s+$", re.IGNORECASE)
_ASKS_FOR_ROWS = re.compile(r"\b(?:list|show)\b|列出", re.IGNORECASE)
_SPLITS = re.compile(r"\s*(?:by|per|for each)\b", re.IGNORECASE)
_BETWEEN_NAMES = {"", ",", "and", ", and", "and the", ", the", "&", "和", "与", "及", "以及", "、", "，"}


def with_counts_for_metrics(question: str, domain: Domain) -> tuple[str, tuple[str, ...]]:
    """The question as the grammar can read it, and the metrics that it names, if they stand together."""
    layer = SemanticLayer.of(domain.catalog) if any(term.formulas for term in domain.catalog.terms) else None
    named = metrics_named(question, layer.metrics) if layer else []
    gaps = (question[first.stop : second.start] for (_, first), (_, second) in pairwise(named))
    if not layer or not named or any(gap.strip().casefold() not in _BETWEEN_NAMES for gap in gaps):
        return question, ()
    start, end = question[: named[0][1].start], question[named[-1][1].stop :]
    count = _COUNT_OF[language_of(start + end if start.strip() or end.strip() else question)]
    table = layer.grains(named[0][0])[0].table.name
    if found := _ASKS_HOW_MANY.search(start):
        start, count = start[: found.start()], "how many {} "
    elif _ASKS_FOR_ROWS.search(start) and domain.catalog.table(question[named[0][1]]) and not _SPLITS.match(end):
        return question, ()  # "List the orders", where that is a table's name too.
    return start + count.format(table) + end, tuple(dict.fromkeys(metric.name for metric, _ in named))


def with_metrics(request: Request, names: Sequence[str], domain: Domain) -> Request:
    """The request, with the metrics where the count stood."""
    query = request.query
    if not query or request.topic or query.having or [each.function for each in query.measures] != ["count"]:
        raise Unreadable()
    layer = SemanticLayer.of(domain.catalog)
    own, counted = layer.grains(layer.metric(names[0]))[0].table.full_name, query.measures[0].of
    if not domain.same_things(own, counted.table if counted else query.table):  # A follow-up has changed the subject.
        raise Unreadable()
    metrics = tuple(Measure("metric", name=name) for name in names)
    order = query.order and (replace(query.order, key=metrics[0]) if query.order.key in query.measures else query.order)
    if (order and order.key not in (*metrics, *query.groups)) or (request.chart and (query.limit or not query.groups)):
        raise Unreadable()
    return replace(request, query=replace(query, outputs=(*query.groups, *metrics), order=order, hops=()))


def metric_names(query: Query | None) -> tuple[str, ...]:
    return tuple(measure.name for measure in query.measures if measure.name) if query else ()


def metric_arguments(query: Query, domain: Domain) -> Json:
    renderer, dialect = _FilterRenderer(domain, qualify=True), domain.catalog.source.dialect or None

    def split(field: Field) -> str:
        return renderer.column(field).sql(dialect) + (f":{field.part}" if field.part else "")

    where = exp.and_(*map(renderer.condition, query.conditions)).sql(dialect) if query.conditions else ""
    given = {"metrics": list(metric_names(query)), "by": list(map(split, query.groups)), "where": where}
    return {name: value for name, value in given.items() if value}


class _FilterRenderer(Renderer):
    def related(self, related: Related, *, absent: bool) -> exp.Expr:
        """Where there is one way to the other table, the compiler finds it from each of a metric's own."""
        is_plain = related.is_to_one and related.conditions and not (absent or related.having)
        if is_plain and len(self.domain.routes(related.hops[0].table, related.table, to_one=True)) == 1:
            return exp.and_(*map(self.condition, related.conditions))
        return super().related(related, absent=absent)
