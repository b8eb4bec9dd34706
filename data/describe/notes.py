"""The part of a dictionary that belongs to no table: business terms, and whatever was not recognised."""

from collections.abc import Iterable

from iquery.data.dataset import Dataset
from iquery.data.dictionary.attach import entries_text
from iquery.data.dictionary.entries import DictionaryEntry
from iquery.data.metrics import defined_metrics
from iquery.data.retrieval import mentions_term
from iquery.data.retrieval.words import likeness
from iquery.data.schema import Term

_MOST_PASSAGES = 30


def shared_terms(dataset: Dataset) -> list[Term]:
    return [term for term in dataset.primary.terms if all(term in other.terms for other in dataset.catalogs[1:])]


def standing_terms(dataset: Dataset) -> list[Term]:
    """Those that go with every question. The demo's metrics come with their tool, when a question names one."""
    on_request = {metric.name for metric in defined_metrics(dataset)} if dataset.primary.dictionary.is_demo else set()
    return [term for term in shared_terms(dataset) if term.name not in on_request]


def shared_entries(dataset: Dataset) -> list[DictionaryEntry]:
    """What no source took or hid."""
    others = [set(catalog.unattached) for catalog in dataset.catalogs[1:]]
    return [entry for entry in dataset.primary.unattached if all(entry in entries for entries in others)]


def notes_text(terms: Iterable[Term], entries: Iterable[DictionaryEntry]) -> str:
    lines = [f"- {' / '.join((term.name, *term.synonyms))}: {term.definition}" for term in terms]
    about = entries_text(entries)
    return "\n".join((["Business terms:", *lines] if lines else []) + (["Dictionary notes:", about] if about else []))


def relevant_notes(dataset: Dataset, question: str, max_chars: int, only_matching: bool = False) -> str:
    """The terms that the question uses, then the passages that are most like it."""
    terms = [term for term in shared_terms(dataset) if mentions_term(question, term)]
    while len(notes_text(terms, [])) > max_chars:
        terms.pop()
    entries = shared_entries(dataset)
    overlap = likeness(question, [f"{entry.headings[-1]} {entry.text}" for entry in entries])
    kept: list[int] = []
    for position in sorted(range(len(entries)), key=lambda position: -overlap[position])[:_MOST_PASSAGES]:
        more = sorted([*kept, position])
        if (overlap[position] or not only_matching) and len(
            notes_text(terms, [entries[at] for at in more])
        ) <= max_chars:
            kept = more
    return notes_text(terms, [entries[at] for at in kept])
