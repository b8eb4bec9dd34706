"""The system prompt. What changes least comes first, so that providers can cache the longest prefix."""

import datetime as dt
from collections.abc import Sequence

from iquery.data.dataset import Dataset
from iquery.data.saved import SavedQuery
from iquery.prompts import prompt
from iquery.text import Language, shorten

_NOTES_CHARS = 1000


def instructions(dataset: Dataset, schema: str, libraries: Sequence[str], *, markdown: bool, step_by_step: bool) -> str:
    sources = [catalog.source for catalog in dataset.catalogs]
    engines = [f'{source.product} (source "{source.name}")' if sources[1:] else source.product for source in sources]
    return prompt(
        "system",
        engine=" or ".join(engines),
        libraries=", ".join(libraries),
        format=prompt("format_markdown" if markdown else "format_plain"),
        reasoning="\n" + prompt("step_by_step") if step_by_step else "",
        schema=joined(schema, reading_notes(dataset)),
    )


def reading_notes(dataset: Dataset) -> str:
    """They name columns and quote cells, so they go only where nothing is kept from the model."""
    if dataset.primary.settings.hide or not dataset.primary.settings.sample_values:
        return ""
    notes = [note for catalog in dataset.catalogs for note in catalog.source.notes]
    return section("How the data was read", shorten("\n".join(notes), _NOTES_CHARS))


def briefing(today: dt.date, variables: str, examples: Sequence[SavedQuery], language: Language | None = None) -> str:
    """What holds for this turn alone."""
    confirmed = "\n".join(f"Question: {example.question}\nSQL: {example.sql}" for example in examples)
    return joined(
        section("Queries that the user confirmed for similar questions", confirmed),
        section("Python variables at the start of this turn", variables),
        f"Today is {today:%A}, {today.isoformat()}.",
        prompt("language", language={"en": "English", "zh": "Chinese"}[language]) if language else "",
    )


def section(title: str, body: str) -> str:
    return f"# {title}\n{body}" if body else ""


def joined(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)
