"""What the writer is told of a draft's faults, and how workings that come afterwards join the draft."""

import re

from iquery.checks.figures.check import CheckedAnswer
from iquery.checks.figures.text.mentions import mentions_in
from iquery.checks.figures.text.prose import Prose, plain_digits
from iquery.text import one_line, shorten
from iquery.workings import split_workings

_MOST_TOLD = 20
_EQUATION = re.compile(r"(?<![\[［【]) ?[=＝] ?([^=\[\]\n]+?)[.。]?$", re.M)
_FENCE_OR_TICK = re.compile(r"```\w*|`")
_WORD = re.compile(r"[A-Za-z]+|[\u3400-\u9fff]{1,2}")


def faults_in(checked: CheckedAnswer) -> str:
    """A line for each, with what the results do say."""
    faults = dict.fromkeys((mark.text, mark.reason) for mark in checked.faults)
    return "\n".join(f'- "{shorten(one_line(text), 80)}": {reason}' for text, reason in list(faults)[:_MOST_TOLD])


def with_workings(draft: str, checked: CheckedAnswer, reply: str) -> str:
    """The draft with the workings that were asked for. Where the reply is a whole answer instead, the reply."""
    said, given = split_workings(_EQUATION.sub(r"[=\1]", _FENCE_OR_TICK.sub("", reply)))
    prose = Prose(said)
    told = mentions_in(prose.claims)
    wanted = {
        figure.end: mention.size for figure in checked.unworked for mention in mentions_in(plain_digits(figure.text))
    }
    is_bare = bool(told) and all(len(_WORD.findall(line)) <= 2 for line in said.split("\n"))
    has_more_to_keep = any(figure.origin != "unsupported" for figure in checked.figures)
    if (
        reply.strip()
        and not (is_bare and given)
        and not (has_more_to_keep and {each.size for each in told} <= {*wanted.values()})
    ):
        return reply
    offered = {}
    for working in given:
        if before := [mention for mention in told if mention.start < prose.in_text(working.position)]:
            offered[before[-1].size] = working.expression
    text, workings = split_workings(draft)
    places = [(working.position, working.expression) for working in workings]
    places += [(end, offered[size]) for end, size in wanted.items() if end and size in offered]
    for position, expression in sorted(places, reverse=True):
        text = f"{text[:position]}[={expression}]{text[position:]}"
    return text
