"""The places in an answer that the check did not accept. Every front end marks them where they stand."""

import re
from dataclasses import dataclass

from iquery.records import Summary, Turn

MARK = "[?]"


@dataclass(frozen=True)
class Doubt:
    start: int
    end: int
    reason: str


def doubts_in(text: str, record: Turn | Summary) -> list[Doubt]:
    """In the order of the text, and apart from one another."""
    found = [Doubt(claim.start, claim.end, claim.reason) for claim in record.claims]
    for figure in (figure for figure in record.figures if figure.origin == "unsupported"):
        if figure.start is not None and figure.end is not None:
            found.append(Doubt(figure.start, figure.end, figure.reason))
        else:  # Format 1 kept no positions.
            found += [
                Doubt(*each.span(), "")
                for each in re.finditer(rf"(?<![\d.,]){re.escape(figure.text)}(?![.,]?\d)", text)
            ]
    merged: list[Doubt] = []
    for doubt in sorted((each for each in found if each.end <= len(text)), key=lambda each: each.start):
        if merged and doubt.start < merged[-1].end:
            last = merged.pop()
            doubt = Doubt(last.start, max(last.end, doubt.end), f"{last.reason}; {doubt.reason}")
        merged.append(doubt)
    return merged


def with_marks(text: str, doubts: list[Doubt], opening: str = "", closing: str = "") -> str:
    for doubt in reversed(doubts):
        text = f"{text[: doubt.start]}{opening}{text[doubt.start : doubt.end]}{MARK}{closing}{text[doubt.end :]}"
    return text
