"""The grammar files themselves."""

import inspect

import pytest

from iquery.models.builtin.compose.grammar import rules
from iquery.models.builtin.language import language_file

FROM_THE_DATA = {"table", "column", "term", "value", "name", "answer", "deed", "number", "period", "text", "source"}
MADE_BY_THE_LINKER = {"names", "verb", "unit", "ordinal", "ordinal_mark", "comparative", "end"}
# Words and phrases that shape a sentence, and state nothing that a query could hold.
STATE_NOTHING = {
    *("opening", "end", "glue", "link", "stranded", "also", "and", "comma", "stop", "follow", "prompt", "show"),
    *("of", "at", "among", "by", "to", "than", "until", "be", "have", "that", "they", "them", "their", "verb"),
    *("named", "equal", "numeral", "make", "manner", "concerning", "study", "exists"),
    *("which", "who", "when", "whether", "how_much", "possessive", "plus", "both", "between", "each", "kind"),
    *("rows", "people", "sheet", "source", "everything", "count", "share", "rate", "sort", "distinct", "apart"),
    *("in_all", "blank", "non", "foremost", "ordinal_mark", "times", "amount_of", "just", "using", "together"),
    *("unrepeated", "several", "not_one", "aside"),  # Their rules say what they say.
}


@pytest.fixture(params=["en", "zh"])
def language(request):
    return request.param


def test_no_rule_passes_over_a_word_that_states_something(language):
    passed_over = {
        (rule.kind, kind)
        for rule in rules(language)
        for slot in rule.slots
        if slot.name not in rule.arguments
        for kind in slot.kinds
    }
    # "The four tables" are all of them, and the answer lists each.
    assert {pair for pair in passed_over if pair[1] not in STATE_NOTHING} == {("survey", "number")}


def test_each_rule_names_its_own_parts_and_fits_its_function(language):
    for rule in rules(language):
        assert set(rule.arguments) <= {"_", *(slot.name for slot in rule.slots)}, rule
        inspect.signature(rule.meaning).bind("context", *rule.arguments)


def test_each_kind_that_a_rule_needs_exists(language):
    words = {kind for each in ("en", "zh") for kind in language_file(each, "words")["words"]}
    known = {*words, *FROM_THE_DATA, *MADE_BY_THE_LINKER, *(rule.kind for rule in rules(language))}
    assert {kind for rule in rules(language) for slot in rule.slots for kind in slot.kinds} - known == set()
