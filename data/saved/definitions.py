"""What a dictionary says about a question."""

from iquery.data.dictionary import Dictionary
from iquery.data.retrieval.words import keys_of
from iquery.data.saved.mentions import mentions
from iquery.data.schema import Term
from iquery.text import one_line


def terms_used(question: str, dictionary: Dictionary) -> list[Term]:
    """The terms in the question, and those in their definitions."""
    used: list[Term] = []
    texts = [question]
    while texts:
        text = texts.pop()
        keys = set(keys_of(text))
        for term in (entry.term for entry in dictionary.entries if entry.term and entry.term not in used):
            names = (term.name, *term.synonyms)
            if any(mentions(text, name) or set() < set(keys_of(name)) <= keys for name in names):
                used.append(term)
                texts.append(term.definition)
    return used


def definitions(question: str, dictionary: Dictionary) -> str:
    """Its terms, and the other entries that share a word with it or them. Other edits leave this text the same."""
    defined = [term.definition for term in terms_used(question, dictionary)]
    keys = set(keys_of(" ".join([question, *defined])))
    others = [" ".join([*entry.headings[-1:], entry.text]) for entry in dictionary.entries if not entry.term]
    return "\n".join(sorted(map(one_line, [*defined, *(text for text in others if keys.intersection(keys_of(text)))])))
