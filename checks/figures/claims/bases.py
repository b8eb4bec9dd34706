"""A percentage that is worked on another base than the one that its words tell."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from iquery.checks.figures.comparisons import Difference, difference_in, direction_of, for_rows, shape_of
from iquery.checks.figures.draft import Draft, Traced
from iquery.checks.figures.results.labels import EVERYDAY, tokens_of
from iquery.checks.figures.results.quantities import Quantity, aggregate, total
from iquery.checks.figures.text import words
from iquery.checks.figures.wording import Wording, rounded
from iquery.records import Claim

_SHARE = re.compile(r"(?:%|\)|cent) of\b|\b(?:share|accounts? for|makes? up)\b|占", re.I)
_OF = re.compile(r" (?:out )?of (?:the |all |our |a total of )*(?:about |roughly )?")
_OF_ALL = re.compile(r"占(?:总|全[部体国]|整体|所有)\w{0,3}的?约?$")
_NARROWED = re.compile(
    r"\b(?:top|these|those|among|within|listed|shown|group|excluding|except|without|ignoring|leaving|only counting"
    r"|two|both|rest|others?|remaining|their|its|that|non)\b|[前这该]|其[中余他]|上述|不[含计算]|除|两者|以上",
    re.I,
)
_TARGET = re.compile(r"\b(?:budget|target|quota|planned)|预算|目标")
_ITS_OWN = (" of its ", " of their ", " of his ", " of her ")
_NAMES_A_WHOLE = re.compile(r"占([^\d的]{2,8})的?约?$|^ of (?:the |all |our |total )*(\w+)(?:[.,;)]|$| and | but )")
_LIKENED = re.compile(r"\b(?:as (?:much|many|large|big|high)|size|level|equal|equivalent)|'s|相当于|[是为]\w+的", re.I)


def wrong_bases(draft: Draft, say: Wording) -> Iterator[Claim]:
    yield from _odd_ones_out(draft, say)
    for figure in draft.figures:
        quantity, mention = figure.quantity, figure.mention
        if not quantity or not mention.is_rate:
            continue
        if difference := difference_in(quantity):
            if reason := _misread_change(draft, figure, difference, say):
                yield draft.claim("base", reason, mention.start, mention.end)
            continue
        if mention.form != "percent" or quantity.core.sign != "/" or not figure.is_sure or direction_of(draft, figure):
            continue
        part, whole = (side.core for side in quantity.core.parts)
        if part.refs and whole.refs and (named := _named_whole(draft, figure, part, whole)):
            told = [say("share_base", used=whole.written())]
            if math.isfinite((right := part / named).value):
                if mention.stands_for(right.value * 100):
                    continue
                told.append(say("differs", how=right.written(), value=f"{rounded(right.value * 100)}%"))
            yield draft.claim("base", say("semicolon").join(told), mention.start, mention.end)


def _misread_change(draft: Draft, figure: Traced, difference: Difference, say: Wording) -> str:
    """Per cent for points, points for per cent, or a miss of a target that is not worked on the target."""
    mention, base = figure.mention, difference.base
    if mention.borrowed:
        return ""
    if not base:
        word = direction_of(draft, figure)
        is_relative = mention.form == "percent" and word and word.start != mention.start
        return say("in_points") if is_relative and not mention.after.startswith(" of ") else ""
    if mention.form == "points":
        return say("in_percent")
    other = difference.other_than(base)
    used, target = (any(_TARGET.search(column.words) for column in side.columns) for side in (base, other))
    right = (base - other) / other
    if target and not used and not direction_of(draft, figure) and not mention.stands_for(abs(right.value) * 100):
        return say("change_base", how=right.written(), value=f"{rounded(right.value * 100)}%")
    return ""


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
    if mention.before.endswith((" of them (", " of these (", " of those (")) and mention.after.startswith(")"):
        quoted = draft.figures_in(draft.prose.passage_at(passage.start - 1).start, mention.start)
        them = [each.quantity.core for each in quoted if each.quantity and each.mention.is_whole_number]
        if (them := [each for each in them if each.value > part.value]) and whole not in them:
            return them[-1]
    if len(part.columns) != 1 or len(whole.columns) != 1:
        return None
    (column,), (used,) = part.columns, whole.columns
    evidence = column.evidence
    found = _NAMES_A_WHOLE.search(mention.before) or _NAMES_A_WHOLE.search(mention.after)
    noun = _stems(found[1] or found[2]) if found else set()
    own = _stems(used.words)
    may_point_back = used is column and mention.after.startswith(" of the ")  # To "the parcels" that were lost.
    if not (noun >= own or noun <= own or may_point_back):
        for meant in (each for each in used.evidence.measures if each.is_additive and _stems(each.words) == noun):
            rows = whole.rows(used.evidence)
            return total(meant, rows if rows and meant is not column else used.evidence.rows)
    if used.evidence is not evidence or not column.is_additive or evidence.printed:
        return None
    clause = f"{passage.heading_at(mention.start)} {draft.unlabelled[slice(*draft.clause_at(mention.start))]}"
    sentence = f"{passage.heading_at(mention.start)} {draft.unlabelled[passage.start : passage.end]}"
    rows, base_rows = part.rows(evidence), whole.rows(evidence)
    is_all_rows = whole.ref and whole.ref.of == "sum"
    if used is not column:  # A row's part of one column, over every row's total of another.
        is_own_rate = mention.after.startswith(_ITS_OWN) or not (words.WHOLE.search(clause) or _SHARE.search(clause))
        return total(used, rows) if is_all_rows and rows and is_own_rate else None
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
        is_unqualified = (found and found[2] and words.WHOLE.search(clause)) or _OF_ALL.search(mention.before)
        return aggregate(column, "sum") if is_a_part and is_unqualified else None
    if not _is_a_share(draft, figure):
        return None
    return part + whole if len(evidence.keys) > 1 and not rows & base_rows else aggregate(column, "sum")


def _stems(name: str) -> set[str]:
    """What `cancelled` and "all cancellations" have in common, and 退款额 and 退款总额."""
    return {token[:5] for token in tokens_of(words.WHOLE.sub("", name)) if token not in EVERYDAY}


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
                say("differs", how=right.written(), value=rounded(right.value * usual.scale)),
            ]
            yield draft.claim("base", say("semicolon").join(told), figure.mention.start, figure.mention.end)
