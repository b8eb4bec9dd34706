"""A refusal that helps: its cause, the nearest questions that this data can answer, and how to connect a model."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from string import Formatter

from iquery.models.builtin.answer.voice import Voice, code, escaped, paragraphs
from iquery.models.builtin.domain import FEW_VALUES, Domain
from iquery.models.builtin.interpret import interpret
from iquery.models.builtin.language import has_han, language_file, spelling
from iquery.models.builtin.link.names import Names
from iquery.models.builtin.link.sentence import Sentence
from iquery.models.builtin.query import Field, Unreadable

_TABLES_TRIED, _MOST_EXAMPLES = 4, 5
_ALIKE = 80


def refusal(failure: Unreadable, question: str, domain: Domain, say: Voice) -> str:
    cause, words = [say(f"declined.{failure.reason}", words=code(failure.words))], re.escape(failure.words)
    if failure.reason == "structure" and words:
        cause.append(say("declined.near", words=code(failure.words)))
    nearest = [re.sub(say("text.leaving_out", words=words), "", question, count=1).strip()] if words else []
    if failure.reason == "word" and (alike := _alike(failure.words, domain)):
        cause.append(say("declined.perhaps", word=code(alike)))
        nearest.insert(0, question.replace(failure.words, alike))
    hits = [] if failure.reason == "long" else Sentence(question, domain).hits
    named = {(hit.name.table, hit.name.column) for found in hits for hit in found}
    offered = [*[text for text in nearest if _is_readable(text, domain)][:1], *examples_for(domain, say, named)]
    listed = "\n".join(f"- {escaped(example, 300)}" for example in list(dict.fromkeys(offered))[:3])
    return paragraphs(say.join(cause, "space"), listed and say("declined.nearest"), listed, say("declined.model"))


def _alike(word: str, domain: Domain) -> str | None:
    """A near spelling is only ever suggested: a county is no country."""
    from rapidfuzz import fuzz, process

    spellings = sorted(Names.of(domain, has_han(word)).spellings - {word.casefold()})
    found = process.extractOne(word.casefold(), spellings, scorer=fuzz.ratio, score_cutoff=_ALIKE)
    return found[0] if found else None


def examples_for(domain: Domain, say: Voice, named: Collection[tuple[str, str]] = ()) -> list[str]:
    """Made from the schema, and offered only if the analyst can read them. What was `named` comes first."""
    examples: dict[str, tuple[int, str]] = {}
    tables = sorted(domain.tables, key=lambda t: (t not in dict(named), -len(domain.tables[t].columns)))
    for parts in (dict(_parts(table, domain, named)) for table in tables[:_TABLES_TRIED]):
        for kind, template in language_file(say.language, "phrases")["examples"].items():
            needed = {name: parts.get(name) for _, name, _, _ in Formatter().parse(template) if name}
            fields = {name: field for name, field in needed.items() if field}
            if kind not in examples and fields == needed:
                question = template.format(**{name: _called(field, domain, say) for name, field in fields.items()})
                if _is_readable(question, domain):
                    examples[kind] = -sum((f.table, f.column) in named for f in fields.values()), question
    return [question for _, question in sorted(examples.values(), key=lambda found: found[0])][:_MOST_EXAMPLES]


def _parts(table: str, domain: Domain, named: Collection[tuple[str, str]]) -> Iterator[tuple[str, Field]]:
    """The likeliest column of each kind comes last, as a table's outcome and its total usually do."""
    fields = [field for twin in (*domain.twins(table), table) for field in domain.fields(twin)]
    yield "table", Field(table, "")
    for field in sorted(fields, key=lambda f: ((f.table, f.column) in named, spelling(f.column) in spelling(f.table))):
        if domain.is_category(field) and not domain.truth(field) and 1 < domain.profile(field).distinct <= FEW_VALUES:
            yield "category", field
        elif domain.truth(field) or domain.is_quantity(field) or field.role == "date":
            yield "flag" if domain.truth(field) else "date" if field.role == "date" else "quantity", field


def _called(field: Field, domain: Domain, say: Voice) -> str:
    """By the dictionary's word in that language, where it has one."""
    found = domain.column(field) if field.column else domain.tables[field.table]
    names = (name for name in (found.name, *found.synonyms) if has_han(name) == (say.language == "zh"))
    return next(names, found.name)


def _is_readable(question: str, domain: Domain) -> bool:
    with suppress(Unreadable):
        return [reading.is_sure for reading in interpret(question, [domain])] == [True]
    return False
