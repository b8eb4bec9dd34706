"""Decides what a report says, and in which order. The writers decide only how it looks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import PurePath
from urllib.parse import urlsplit

from iquery.app.reports.blocks import (
    Block,
    Callout,
    Code,
    Document,
    Heading,
    Items,
    Paragraph,
    Span,
    TableBlock,
    listing,
    paragraph,
    small_print,
)
from iquery.app.reports.labels import Labels, report_labels, thread_language
from iquery.app.reports.links import settled
from iquery.app.reports.options import ExportOptions
from iquery.app.reports.prose import read_answer
from iquery.app.reports.provenance import Provenance, step_anchor
from iquery.app.reports.results import chart_blocks, chart_paths, likeness, result_blocks, rows_left_out
from iquery.records import Finding, Pending, Step, Summary, Thread, Turn
from iquery.text import one_line, shorten
from iquery.tools.result_text import unfenced

BODY_ROWS = 25
APPENDIX_ROWS = 10
_LONGEST_OUTPUT = 2000
_LONGEST_HEADING = 160
_CONTENTS_FROM = 5  # Questions.


@dataclass
class Section:
    """One turn of a report. Steps are numbered through the whole thread, and this turn's begin at `first_step`."""

    turn: Turn
    first_step: int
    say: Labels
    first_steps: Mapping[int, int] = field(default_factory=dict)  # Of the thread's turns, by their numbers.

    @cached_property
    def prose(self) -> list[Block]:
        return read_answer(self.turn.answer or "", self.turn, self.provenance.links())

    @property
    def provenance(self) -> Provenance:
        numbers = [number for number, _ in self.numbered_steps]
        name = f"turn-{self.turn.number}-{self.first_step}"
        return Provenance(self.turn.figures, name, numbers, self.say, self.first_steps)

    @property
    def numbered_steps(self) -> list[tuple[int, Step]]:
        return list(enumerate(self.turn.steps, self.first_step))

    def body(self) -> list[Block]:
        """The answer, then what it rests on."""
        results: list[Block] = []
        for number, step in self.numbered_steps:
            if self.is_featured(number):
                results += result_blocks(step, BODY_ROWS, self.say, number)
            if step.status == "ok":
                results += chart_blocks(step, number, self.say)
        return [*self.clarifications(), *self.outcome(), *results, *self.footnotes()]

    def clarifications(self) -> list[Block]:
        return [
            small_print(self.say("clarified", asked.text, reply.text))
            for asked, reply in pairwise(self.turn.notes)
            if (asked.kind, reply.kind) == ("clarification", "reply")
        ]

    def outcome(self) -> list[Block]:
        turn = self.turn
        if turn.pending:
            told: list[Block] = [
                Callout("note", self.say(f"waiting_{turn.pending.kind}"), _awaited(turn.pending, turn))
            ]
        elif turn.status in ("answered", "waiting"):
            told = self.prose
        else:
            title = "unfinished" if turn.resumable and not turn.answer else turn.status
            told = [Callout("note", self.say(title), self.prose)]
        return [*told, *warning_blocks(turn.warnings, self.say)]

    def footnotes(self) -> list[Block]:
        return [*self.provenance.small_print(), *map(small_print, self.turn.notices)]

    def is_featured(self, number: int) -> bool:
        """A table stands beside the answer if the answer rests on it, and does not already show it."""
        position = number - self.first_step
        step = self.turn.steps[position]
        tables = [index for index, other in self.turn.results().items() if other.rows]
        if self.turn.status != "answered" or position not in tables or step.tool == "extract_data":
            return False
        is_cited = any(position in figure.steps for figure in self.turn.figures)
        is_small = len(step.rows) == 1 and len(step.columns) <= 3 and is_cited  # The answer's sentence says it all.
        return (is_cited or position == tables[-1]) and not is_small and self.retelling(number) is None

    def retelling(self, number: int) -> TableBlock | None:
        """The table in the answer that shows this step's result, if there is one."""
        scores = [(self._likeness(block, number), block) for block in self.prose if isinstance(block, TableBlock)]
        score, table = max(scores, key=lambda scored: scored[0], default=(0, None))
        return table if score else None

    def _likeness(self, table: TableBlock, number: int) -> float:
        position = number - self.first_step
        figures = [figure for figure in self.turn.figures if position in figure.steps]
        return likeness(table, self.turn.steps[position], figures)

    def workings(self) -> list[Block]:
        """The plan, and each step's code with whatever the body left out of its result."""
        blocks: list[Block] = []
        if self.turn.plan:
            blocks += [Heading(4, [Span(self.say("plan"))]), listing(self.turn.plan, start=1)]
        for number, step in self.numbered_steps:
            blocks.append(Heading(4, [Span(step_title(step, number, self.say))], step_anchor(number)))
            blocks += [Code(step.code.strip(), step.language), *self._result(step, number)]
        return blocks

    def _result(self, step: Step, number: int) -> list[Block]:
        output = unfenced(step.output).strip("\n")
        if step.status != "ok":
            return [small_print(shorten(output, _LONGEST_OUTPUT))]
        prints_more = step.language != "sql" and output.count("\n") > len(step.rows) + 2
        if prints_more or not step.columns:
            return [Code(shorten(output, _LONGEST_OUTPUT))] if output and (prints_more or not chart_paths(step)) else []
        if self.is_featured(number):
            return []
        cells = (cell for figure in self.turn.figures for cell in figure.cells if not cell.turn)
        if any(cell.step == number - self.first_step for cell in cells):  # The answer's figures link to it.
            return result_blocks(step, BODY_ROWS, self.say, number)
        if not (retold := self.retelling(number)):
            return result_blocks(step, APPENDIX_ROWS, self.say, number)
        if len(retold.header) < len(step.columns) or len(retold.rows) < min(len(step.rows), APPENDIX_ROWS):
            return result_blocks(step, BODY_ROWS, self.say)
        note = rows_left_out(step, len(retold.rows), self.say)
        return [small_print(note)] if note else []


def sections(thread: Thread, say: Labels) -> Iterator[Section]:
    first_step, first_steps = 1, {}
    for turn in thread.turns:
        first_steps[turn.number] = first_step
        yield Section(turn, first_step, say, first_steps)
        first_step += len(turn.steps)


def chosen_sections(thread: Thread, options: ExportOptions) -> tuple[list[Section], Labels]:
    """With the report's own words, in the language of the chosen questions."""
    say = report_labels(thread_language(replace(thread, turns=options.chosen(thread))))
    every = list(sections(thread, say))
    return [every[position] for position in options.positions(thread)], say


def compose(thread: Thread, options: ExportOptions, summary: Summary | None = None) -> Document:
    parts, say = chosen_sections(thread, options)
    questions = [shorten(one_line(part.turn.question), _LONGEST_HEADING) for part in parts]
    is_lone = len(parts) == 1 and not summary and not options.title  # Then its question is the title.

    blocks = summary_blocks(summary, parts, say)
    if len(parts) >= _CONTENTS_FROM:
        links = [[Paragraph([Span(text, anchor=f"question-{number}")])] for number, text in enumerate(questions, 1)]
        blocks += [Heading(2, [Span(say("contents"))]), Items(links, start=1)]
    appendix: list[Block] = []
    for number, (part, question) in enumerate(zip(parts, questions, strict=True), 1):
        heading = [Span(f"{number}. {question}")]
        if not is_lone:
            blocks.append(Heading(2, heading, f"question-{number}"))
        if question != one_line(part.turn.question):
            blocks.append(Callout("note", say("question", number), [paragraph(part.turn.question)]))
        blocks += part.body()
        if options.appendix and (workings := part.workings()):
            appendix += workings if is_lone else [Heading(3, heading), *workings]
    if appendix:
        blocks += [Heading(2, [Span(say("appendix"))], "appendix", new_page=not is_lone), *appendix]
    title = questions[0] if is_lone else report_title(thread, options, say)
    return Document(title, byline(replace(thread, turns=options.chosen(thread)), say), say.language, settled(blocks))


def report_title(thread: Thread, options: ExportOptions, say: Labels) -> str:
    return one_line(options.title or "") or say("report") + (say("colon") + thread.project if thread.project else "")


def byline(thread: Thread, say: Labels) -> str:
    models = dict.fromkeys(say.name(turn.model) for turn in thread.turns if turn.model)
    parts = [
        (thread.updated_at or thread.turns[-1].asked_at)[:10],
        say("data", source_names(thread.db, say)),
        say("answered_by", say("comma").join(models)) if models else "",
    ]
    return " · ".join(filter(None, parts))


def source_names(references: Sequence[str], say: Labels) -> str:
    """A report leaves the house, so it names no folder, server or account."""
    places = [urlsplit(place).path or urlsplit(place).scheme if "://" in place else place for place in references]
    return say("comma").join(PurePath(place).name for place in places) or say("demo")


def summary_blocks(summary: Summary | None, parts: Sequence[Section], say: Labels) -> list[Block]:
    if summary is None:
        return []
    numbers = [number for part in parts for number, _ in part.numbered_steps]
    provenance = Provenance(summary.figures, "findings", numbers, say)
    return [
        Heading(2, [Span(say("findings"))]),
        *read_answer(summary.text, summary, provenance.links()),
        *warning_blocks(summary.warnings, say),
        *provenance.small_print(),
        *([small_print(say("written_by", say.name(summary.model)))] if summary.model else []),
    ]


def warning_blocks(warnings: Sequence[Finding], say: Labels) -> list[Block]:
    messages = list(dict.fromkeys(map(say.warning, warnings)))
    if not messages:
        return []
    return [Callout("warning", say("warnings"), [listing(messages) if messages[1:] else paragraph(messages[0])])]


def step_title(step: Step, number: int, say: Labels) -> str:
    parts = [
        say("step", number),
        say.name(step.tool),
        step.args.get("df_name"),
        step.second_opinion and say("second_opinion"),
        step.status != "ok" and say(step.status),
    ]
    return " · ".join(str(part) for part in parts if part)


def _awaited(pending: Pending, turn: Turn) -> list[Block]:
    blocks: list[Block] = [paragraph(pending.reason)] if pending.reason else []
    blocks += [Code(call.code, call.language) for call in pending.calls] or read_answer(pending.content, turn)
    return [*blocks, listing(pending.options, start=1)] if pending.options else blocks
