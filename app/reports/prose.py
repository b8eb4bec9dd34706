"""Reads an answer's Markdown into blocks. Links, images and HTML are not recognised, so they stay as written."""

import re
from dataclasses import replace

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from iquery.app.reports.blocks import Block, Callout, Code, Heading, Items, Line, Paragraph, Span, TableBlock, text_of

_BLOCKS = MarkdownIt("zero", {"maxNesting": 40}).enable(["blockquote", "fence", "heading", "hr", "list", "table"])

# Not CommonMark's emphasis, which reads 2*3*4 as 234 and __init__ as init, and misses the bold in 为**26.5%**的.
_INLINE = re.compile(
    r"""\\(?P<escaped>[!-/:-@\[-`{-~])
    | (?<!`)(?P<ticks>`{1,3})(?P<code>[^`].{0,1000}?)(?<!`)(?P=ticks)(?!`)
    | (?<![A-Za-z0-9*])\*\*(?=\S)(?P<bold>.{1,1000}?)(?<=[^\s\\])\*\*(?![A-Za-z0-9*])
    | (?<![\w*(])\*(?=\w)(?P<italic>[^*\n]{1,1000}?)(?<=[^\s\\])\*(?![\w*])""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"[-+−]?[$€£¥]?\d[\d,]*(\.\d+)?\s?[%万亿]?")
_NO_VALUE = {"", "-", "–", "—", "NULL"}


def read_prose(markdown: str) -> list[Block]:
    return _blocks(SyntaxTreeNode(_BLOCKS.parse(markdown)))


def _blocks(parent: SyntaxTreeNode) -> list[Block]:
    return [_block(node) for node in parent.children if node.type != "hr"]


def _block(node: SyntaxTreeNode) -> Block:
    match node.type:
        case "heading":
            return Heading(4, _line(node))  # Below the report's own headings, whatever level the model chose.
        case "fence":
            return Code(node.content.rstrip("\n"), node.info.strip())
        case "blockquote":
            return Callout("note", "", _blocks(node))
        case "bullet_list":
            return Items([_blocks(item) for item in node.children])
        case "ordered_list":
            return Items([_blocks(item) for item in node.children], int(node.attrs.get("start", 1)))
        case "table":
            header, *rows = [[_line(cell) for cell in row.children] for part in node.children for row in part.children]
            return TableBlock(header, rows, [_is_numeric([row[index] for row in rows]) for index in range(len(header))])
    return Paragraph(_line(node))


def _is_numeric(column: list[Line]) -> bool:
    filled = {text_of(cell) for cell in column} - _NO_VALUE
    return bool(filled) and all(_NUMBER.fullmatch(text) for text in filled)


def _line(node: SyntaxTreeNode) -> Line:
    return _spans(node.children[0].content, Span(""))


def _spans(text: str, style: Span) -> list[Span]:
    spans, words, position = [], "", 0
    for found in _INLINE.finditer(text):
        words += text[position : found.start()]
        position = found.end()
        if found["escaped"]:
            words += found["escaped"]
            continue
        spans.append(replace(style, text=words))
        words = ""
        if found["code"]:
            spans.append(replace(style, text=found["code"], code=True))
        elif found["bold"]:
            spans += _spans(found["bold"], replace(style, bold=True))
        else:
            spans += _spans(found["italic"], replace(style, italic=True))
    spans.append(replace(style, text=words + text[position:]))
    return [span for span in spans if span.text]
