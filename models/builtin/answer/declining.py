"""A refusal that helps: its cause, questions that this data can answer, and how to connect a model."""

from iquery.models.builtin.answer.voice import Voice, code, escaped, paragraphs
from iquery.models.builtin.domain import FEW_VALUES, Domain
from iquery.models.builtin.interpret import interpret
from iquery.models.builtin.language import has_han
from iquery.models.builtin.link.names import Names
from iquery.models.builtin.query import Unreadable

_TABLES_TRIED = 8
_ALIKE = 80


def refusal(failure: Unreadable, domain: Domain, say: Voice) -> str:
    cause = [say(f"declined.{failure.reason}", words=code(failure.words))]
    if failure.reason == "structure" and failure.words:
        cause.append(say("declined.near", words=code(failure.words)))
    if failure.reason == "word" and (alike := _alike(failure.words, domain)):
        cause.append(say("declined.perhaps", word=code(alike)))
    examples = examples_for(domain, say)
    listed = "\n".join(f"- {escaped(example, 300)}" for example in examples)
    return paragraphs(
        say.join(cause, "space"), *([say("declined.examples"), listed] if examples else []), say("declined.model")
    )


def _alike(word: str, domain: Domain) -> str | None:
    """A near spelling is only ever suggested: a county is no country."""
    from rapidfuzz import fuzz, process

    spellings = sorted(Names.of(domain, has_han(word)).spellings - {word.casefold()})
    found = process.extractOne(word.casefold(), spellings, scorer=fuzz.ratio, score_cutoff=_ALIKE)
    return found[0] if found else None


def examples_for(domain: Domain, say: Voice) -> list[str]:
    return domain.catalog.remember((examples_for, say), lambda: _examples(domain, say))


def _examples(domain: Domain, say: Voice) -> list[str]:
    """Made from the schema, and offered only if the analyst can read them."""
    examples: dict[str, str] = {}
    for table in sorted(domain.tables, key=lambda name: -len(domain.tables[name].columns))[:_TABLES_TRIED]:
        fields = domain.fields(table)
        few = (
            f
            for f in fields
            if f.role == "text" and 1 < domain.profile(f).distinct <= FEW_VALUES and not domain.profile(f).unique
        )
        category = next((field.column for field in few), None)
        quantity = next((field.column for field in fields if domain.is_quantity(field)), None)
        for kind, possible in {"count": True, "group": category, "average": quantity, "missing": True}.items():
            question = say(f"examples.{kind}", table=table, category=category, quantity=quantity)
            if possible and kind not in examples and _is_readable(question, domain):
                examples[kind] = question
    return list(examples.values())


def _is_readable(question: str, domain: Domain) -> bool:
    try:
        return [reading.is_sure for reading in interpret(question, [domain])] == [True]
    except Unreadable:
        return False
