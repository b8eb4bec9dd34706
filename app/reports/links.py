"""Settles a report's links once all of it is known, so that none leads to something that was left out."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from iquery.app.reports.blocks import Block, Callout, Heading, Items, Line, Paragraph, Span, TableBlock


def settled(blocks: Sequence[Block]) -> list[Block]:
    """A span may name several anchors, apart by spaces, and gets the first that exists. Unused targets go."""
    spans: list[Span] = []

    def collect(span: Span) -> Span:
        spans.append(span)
        return span

    _each_span(blocks, collect)
    present = {span.target for span in spans} | {block.anchor for block in blocks if isinstance(block, Heading)}
    chosen = {span.anchor: next(filter(present.__contains__, span.anchor.split()), "") for span in spans}
    wanted = set(chosen.values())
    return _each_span(
        blocks,
        lambda span: replace(span, anchor=chosen[span.anchor], target=span.target if span.target in wanted else ""),
    )


def without_links_in_answers(blocks: Sequence[Block]) -> list[Block]:
    """For a format that is read as plain text too. The small print still leads to the cells."""
    return settled(_each_span(blocks, lambda span: replace(span, anchor="") if span.hint else span))


def _each_span(blocks: Sequence[Block], change: Callable[[Span], Span]) -> list[Block]:
    def changed(line: Line) -> Line:
        return list(map(change, line))

    def within(block: Block) -> Block:
        match block:
            case Heading() | Paragraph():
                return replace(block, line=changed(block.line))
            case Items(items):
                return replace(block, items=[list(map(within, item)) for item in items])
            case TableBlock(header, rows):
                return replace(block, header=list(map(changed, header)), rows=[list(map(changed, row)) for row in rows])
            case Callout():
                return replace(block, blocks=list(map(within, block.blocks)))
        return block

    return list(map(within, blocks))
