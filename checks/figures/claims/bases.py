"""A share that is worked on another total than the one that the sentence names."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from iquery.checks.figures.comparisons import difference_in, direction_of, for_rows, shape_of
from iquery.checks.figures.draft import Draft, Traced
from iquery.checks.figures.results.labels import tokens_of
from iquery.checks.figures.results.quantities import Quantity, aggregate, total
from iquery.checks.figures.text import words
from iquery.checks.figures.wording import Wording, rounded
from iquery.records import Claim

_SHARE = re.compile(r"(?:%|\)|cent) of\b|\b(?:share|accounts? for|makes? up)\b|占", re.I)
_OF = re.compile(r" (?:out )?of (?:the |all |our |a total of )*(?:about |roughly )?")
_OF_COLUMN = re.compile(r" of (?:the |all |our |total )*(\w+)(?:[.,;)]|$| and | but )")
_OF_ALL = re.compile(r"占(?:总|全[部体国]|整体|所有)\w{0,3}的?约?$")
_NARROWED = re.compile(
    r"\b(?:top|these|those|among|within|listed|shown|group|excluding|except|without|ignoring|leaving|only counting"
    r"|two|both|rest|others?|remaining|their|its|that|non)\b|[前这该]|其[中余他]|上述|不[含计算]|除|两者|以上",
    re.I,
)
_LIKENED = re.compile(r"\b(?:as (?:much|many|large|big|high)|size|level|equal|equivalent)|'s|相当于|[是为]\w+的", re.I)


def wrong_bases(draft: Draft, say: Wording) -> Iterator[Claim]:
    yield from _odd_ones_out(draft, say)
    for figure in draft.figures:
        quantity, mention = figure.quantity, figure.mention
        if not quantity or mention.form != "percent" or quantity.core.sign != "/" or not figure.is_sure:
            continue
        if difference_in(quantity) or direction_of(draft, figure):
            continue
        part, whole = (side.core for side in quantity.core.parts)
        if part.refs and whole.refs and (named := _named_whole(draft, figure, part, whole)):
            told = [say("share_base", used=whole.written())]
            if math.isfinite((right := part / named).value):
                if mention.stands_for(right.value * 100):
                    continue
                told.append(say("should_be", how=right.written(), value=f"{rounded(right.value * 100)}%"))
            yield draft.claim("base", say("semicolon").join(told), mention.start, mention.end)


def _named_whole(draft: Draft, figure: Traced, part: Quantity, whole: Quantity) -> Quantity | None:
    """The total that the words name, where it is not `whole`. Undefined where no result has it."""
    passage, mention = figure.passage, figure.mention
    figures = draft.figures_in(passage.start, passage.end)
    for one, other in pairwise(figures):  # "19 of 26", or "47% of the $43,900".
        is_the_part = one is figure or (one.quantity and one.quantity.core == part)
        if is_the_part and other.quantity and _OF.fullmatch(draft.text, one.mention.end, other.mention.start):
            shares = [each for each in figures if each.quantity and each.quantity.core.parts[:1] == (part,)]
            if other.quantity.value > part.value and (one is figure or len(shares) < 2):
                return other.quantity
    if whole.sign == "-" and whole.parts[1].core == part and _is_a_share(draft, figure):  # Of all but itself.
        return whole.parts[0]
    if len(part.columns) != 1 or len(whole.columns) != 1:
        return None
    (column,), (used,) = part.columns, whole.columns
    evidence = column.evidence
    if used.evidence is not evidence or not column.is_additive or evidence.printed:
        return None
    clause = f"{passage.heading_at(mention.start)} {draft.unlabelled[slice(*draft.clause_at(mention.start))]}"
    sentence = f"{passage.heading_at(mention.start)} {draft.unlabelled[passage.start : passage.end]}"
    rows, base_rows = part.rows(evidence), whole.rows(evidence)
    is_all_rows = whole.ref and whole.ref.of == "sum"
    noun = tokens_of(found[1]) if (found := _OF_COLUMN.match(mention.after)) else ()
    others = [other for other in evidence.measures if other.is_whole != used.is_whole and tokens_of(other.name) == noun]
    if others and is_all_rows and used is column and not set(noun) & set(tokens_of(used.words)):
        return Quantity(math.nan)
    of_all = noun and mention.after.startswith((" of all ", " of total "))
    if (
        of_all
        and used is not column
        and base_rows == rows
        and noun[0][:5] in column.words
        and noun[0][:5] not in used.words
    ):
        return aggregate(column, "sum")  # A row's own rate, told as its share of all.
    if used is not column:  # A row's part of one column, over every row's total of another.
        is_own_rate = is_all_rows and rows and not words.WHOLE.search(clause) and not _SHARE.search(clause)
        return total(used, rows) if is_own_rate else None
    if is_all_rows:
        is_of_all = evidence.is_top_rows and _SHARE.search(clause) and not _NARROWED.search(sentence)
        return _grand_total(draft, whole) if is_of_all else None
    if not rows or any(addend.parts or not addend.ref for addend in whole.addends) or _NARROWED.search(clause):
        return None
    named = [naming.all for naming in draft.namings_in(passage.start, passage.end, evidence) if naming.key]
    if any(base_rows & each and not rows & each for each in named) or _LIKENED.search(clause):
        return None
    if rows <= base_rows:  # Right for a group within the result.
        is_a_group = any(len({key.cells[row] for row in base_rows}) == 1 for key in evidence.keys)
        is_a_part = not is_a_group and base_rows != evidence.rows
        is_unqualified = (noun and words.WHOLE.search(clause)) or _OF_ALL.search(mention.before)
        return aggregate(column, "sum") if is_a_part and is_unqualified else None
    if not _is_a_share(draft, figure):
        return None
    return part + whole if len(evidence.keys) > 1 and not rows & base_rows else aggregate(column, "sum")


def _is_a_share(draft: Draft, figure: Traced) -> bool:
    start = figure.mention.start
    clause = f"{figure.passage.heading_at(start)} {draft.unlabelled[slice(*draft.clause_at(start))]}"
    stands_alone = figure.mention.before.endswith("(") and figure.mention.after.startswith(")")
    is_told_so = _SHARE.search(clause) or words.RATE.search(clause.replace("%", "")) or stands_alone
    return bool(is_told_so) and not re.search(r"markup|ratio|odds|\bcosts?\b|加价|成本|之比", clause, re.I)


def _grand_total(draft: Draft, whole: Quantity) -> Quantity:
    """Of a result that holds only the top rows: another step's, where one has it."""
    stems = set(tokens_of(next(iter(whole.columns)).words))
    for quantity in (figure.quantity for figure in draft.figures if figure.quantity):
        alike = [column for column in quantity.columns if stems & set(tokens_of(column.words))]
        if quantity.ref and alike and quantity.ref.evidence.size == 1 and quantity.value > whole.value:
            return quantity
    return Quantity(math.nan)


def _odd_ones_out(draft: Draft, say: Wording) -> Iterator[Claim]:
    """In a table's column, a share that is worked otherwise than all the rest."""
    for figures in draft.table_columns():
        shares = [(each, each.quantity) for each in figures if each.quantity and each.quantity.core.sign == "/"]
        entries = [
            (figure, share)
            for figure, share in shares
            if figure.is_sure
            and len({(ref.evidence, ref.row) for ref in share.refs if ref.row is not None and ref.evidence.size > 1})
            == 1
        ]
        if not entries:
            continue
        shape, count = Counter(shape_of(quantity) for _, quantity in entries).most_common(1)[0]
        if count < 2 or count != len(entries) - 1:
            continue
        usual, formula = next(entry for entry in entries if shape_of(entry[1]) == shape)
        figure, odd = next(entry for entry in entries if shape_of(entry[1]) != shape)
        evidence = next(ref.evidence for ref in odd.refs if ref.row is not None and ref.evidence.size > 1)
        right = for_rows(formula, evidence, odd.rows(evidence))
        if formula.rows(evidence) and not figure.mention.stands_for(abs(right.value * usual.scale)):
            told = [
                say("share_base", used=odd.core.parts[1].written()),
                say("should_be", how=right.written(), value=rounded(right.value * usual.scale)),
            ]
            yield draft.claim("base", say("semicolon").join(told), figure.mention.start, figure.mention.end)
