"""Metrics that run: the dictionary's definitions, their compiler, and the search for why one changed."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from iquery.data.dataset import Dataset
from iquery.data.metrics.definitions import Metric, SemanticLayer
from iquery.data.metrics.names import name_key
from iquery.errors import ToolError

__all__ = ["Metric", "SemanticLayer", "defined_metrics", "definition_problems", "metrics_named", "on_fitting_source"]

T = TypeVar("T")


def defined_metrics(dataset: Dataset) -> list[Metric]:
    with_formulas = (catalog for catalog in dataset.catalogs if any(term.formulas for term in catalog.terms))
    return list(dict.fromkeys(metric for catalog in with_formulas for metric in SemanticLayer.of(catalog).metrics))


def definition_problems(dataset: Dataset) -> list[str]:
    """For the user: each definition that fits no source, with its file and line."""
    dictionary = dataset.primary.dictionary
    if not dictionary.logical_tables and not any(entry.term and entry.term.formulas for entry in dictionary.entries):
        return list(dictionary.faults)
    first, *others = (SemanticLayer.of(catalog).problems for catalog in dataset.catalogs)
    unfit = (f"{place}: {cause}" for place, cause in first.items() if all(place in other for other in others))
    return [*dictionary.faults, *unfit]


def metrics_named(question: str, metrics: Iterable[Metric]) -> list[tuple[Metric, slice]]:
    """Each with where the question names it. In "net revenue", the metric "revenue" is not named."""
    found: list[tuple[Metric, slice]] = []
    names = [(name_key(name), metric) for metric in metrics for name in (metric.name, *metric.synonyms)]
    for name, metric in sorted(names, key=lambda pair: -len(pair[0])):
        words = r"[\s_-]+".join(map(re.escape, name.split()))
        for match in re.finditer(rf"(?<![a-z0-9_]){words}s?(?![a-z0-9_])", question, re.IGNORECASE) if name else ():
            if all(match.end() <= span.start or span.stop <= match.start() for _, span in found):
                found.append((metric, slice(*match.span())))
    return sorted(found, key=lambda pair: pair[1].start)


def on_fitting_source(dataset: Dataset, work: Callable[[SemanticLayer], T]) -> T:
    """A metric's tables are in one source: the first for which `work` succeeds."""
    errors = []
    for catalog in dataset.catalogs:
        try:
            return work(SemanticLayer.of(catalog))
        except ToolError as error:
            errors.append(error)
    raise next((error for error in errors if "There is no" not in str(error)), errors[0])
