"""The small print that names the step behind each figure."""

from collections.abc import Sequence

from iquery.app.reports.blocks import Block, Paragraph, Span
from iquery.app.reports.labels import Labels
from iquery.records import Figure

_MOST_LISTED = 6


def step_anchor(number: int) -> str:
    return f"step-{number}"


def provenance(figures: Sequence[Figure], numbers: Sequence[int], say: Labels) -> list[Block]:
    """Figures are grouped by their source. `numbers` has the number of the step at each position."""
    groups: dict[tuple[int, ...] | str, list[str]] = {}
    for figure in figures:
        texts = groups.setdefault(tuple(figure.steps) or figure.origin, [])
        text = f"{figure.text} = {figure.how}" if figure.origin == "arithmetic" and figure.how else figure.text
        if text not in texts:
            texts.append(text)
    if not groups:
        return []

    # One long list can go unsaid with no loss, as whatever is not named elsewhere belongs to it.
    longest = max((source for source in groups if isinstance(source, tuple)), key=lambda s: len(groups[s]), default=())
    if len(groups.get(longest, ())) > _MOST_LISTED:
        worked_out = [text for text in groups.pop(longest) if " = " in text]
        groups[longest] = [*worked_out, say("other_figures" if groups or worked_out else "all_figures")]

    line = [Span(say("sources"))]
    for index, (source, texts) in enumerate(groups.items()):
        line += [Span(say("semicolon"))] if index else []
        line += [*_source(source, numbers, say), Span(say("colon") + say("beside").join(texts))]
    return [Paragraph(line, quiet=True)]


def _source(source: tuple[int, ...] | str, numbers: Sequence[int], say: Labels) -> list[Span]:
    if isinstance(source, str):
        return [Span(say(f"origin_{source}"), bold=source == "unsupported")]
    spans = []
    for number in (numbers[position] for position in source):
        spans += [Span(say("comma")), Span(say("step", number), anchor=step_anchor(number))]
    return spans[1:]
