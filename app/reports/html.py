"""Writes blocks as HTML: one file that needs no network, or a fragment for Jupyter and the page."""

import html
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from iquery.app.reports.blocks import (
    Block,
    Callout,
    Code,
    Document,
    Heading,
    Items,
    Line,
    Paragraph,
    Picture,
    Span,
    TableBlock,
    small_print,
)
from iquery.app.reports.compose import Section
from iquery.app.reports.labels import report_labels
from iquery.records import Turn
from iquery.text import language_of, printable

# A second lock: were any text to slip through as markup, the browser would still run and fetch nothing.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
_HIGHLIGHTED = {"sql", "python", "json"}


@cache
def stylesheet(name: str = "blocks.css") -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def document_html(document: Document) -> str:
    return f"""<!doctype html>
<html lang="{document.language}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(document.title)}</title>
<style>
{stylesheet()}{stylesheet("document.css")}</style>
</head>
<body>
<main class="iquery">
<header><h1>{escape(document.title)}</h1><p class="quiet">{escape(document.byline)}</p></header>
{blocks_html(document.blocks)}
</main>
</body>
</html>
"""


def turn_html(turn: Turn) -> str:
    """What Jupyter shows for a turn. The two `ignore` classes keep MathJax away from dollar signs."""
    say = report_labels(language_of(turn.question))
    section = Section(turn, 1, say)
    blocks = section.body()
    if turn.pending:
        resume = f"agent.resume({turn.thread_id!r}, decision)"
        blocks.append(small_print(say("decisions", resume, say("comma").join(turn.pending.decisions))))
    content = blocks_html(blocks, links=False)
    if workings := section.workings():
        summary = f"<summary>{say('steps', len(turn.steps))}</summary>"
        content += f"<details>{summary}{blocks_html(workings, links=False)}</details>"
    return f'<style>{stylesheet()}</style><div class="iquery tex2jax_ignore mathjax_ignore">{content}</div>'


def escape(text: str) -> str:
    return html.escape(printable(text))


def blocks_html(blocks: Sequence[Block], *, links: bool = True) -> str:
    """Without `links` there are no anchors either, so that many fragments can share a page."""
    return "\n".join(_block(block, links) for block in blocks)


def _block(block: Block, links: bool) -> str:
    match block:
        case Heading(level, line, anchor):
            identity = f' id="{escape(anchor)}"' if anchor and links else ""
            return f"<h{level}{identity}>{_line(line, links)}</h{level}>"
        case Paragraph(line, quiet):
            return ('<p class="quiet">' if quiet else "<p>") + f"{_line(line, links)}</p>"
        case Items(items, start):
            content = "".join(f"<li>{blocks_html(item, links=links)}</li>" for item in items)
            return f"<ul>{content}</ul>" if start is None else f'<ol start="{start}">{content}</ol>'
        case TableBlock(header, rows, numeric):
            head, body = _row("th", header, numeric, links), "\n".join(_row("td", row, numeric, links) for row in rows)
            return f'<div class="scrolls"><table><thead>{head}</thead><tbody>\n{body}</tbody></table></div>'
        case Picture(png, description):
            return f'<img alt="{escape(description)}" src="data:image/png;base64,{b64encode(png).decode()}">'
        case Code(text, language) if language in _HIGHLIGHTED:
            coloured = highlight(printable(text), get_lexer_by_name(language), HtmlFormatter(nowrap=True))
            return f'<pre class="code">{coloured.rstrip()}</pre>'
        case Code(text):
            return f"<pre>{escape(text)}</pre>"
        case Callout(tone, title, blocks):
            heading = f'<p class="title">{escape(title)}</p>' if title else ""
            return f'<div class="callout {tone}">{heading}{blocks_html(blocks, links=links)}</div>'


def _row(tag: str, cells: Sequence[Line], numeric: Sequence[bool], links: bool) -> str:
    openings = (f'<{tag} class="number">' if is_number else f"<{tag}>" for is_number in numeric)
    content = (f"{opening}{_line(cell, links)}</{tag}>" for opening, cell in zip(openings, cells, strict=True))
    return f"<tr>{''.join(content)}</tr>"


def _line(line: Line, links: bool) -> str:
    return "".join(_span(span, links) for span in line)


def _span(span: Span, links: bool) -> str:
    content = escape(span.text)
    for tag, applies in (("code", span.code), ("em", span.italic), ("strong", span.bold)):
        if applies:
            content = f"<{tag}>{content}</{tag}>"
    if span.doubt is not None:
        content = f'<mark title="{escape(span.doubt)}">{content}</mark>'
    given = {"href": span.anchor and f"#{span.anchor}", "id": span.target, "title": span.hint} if links else {}
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in given.items() if value)
    return f"<a{attributes}>{content}</a>" if attributes else content
