"""A direction, such as "rose" or "lower than", against the figures or rows that it speaks of."""

import re
from collections.abc import Iterator, Sequence

from iquery.checks.figures.claims.measures import MOST_PERIODS, measures_meant
from iquery.checks.figures.comparisons import (
    Difference,
    Direction,
    difference_in,
    direction_of,
    directions_in,
    for_rows,
    in_time_order,
    shape_of,
)
from iquery.checks.figures.draft import Draft, Traced
from iquery.checks.figures.results.labels import Naming, columns_named
from iquery.checks.figures.results.quantities import Quantity, cell
from iquery.checks.figures.text import words
from iquery.checks.figures.text.prose import Extent
from iquery.checks.figures.wording import Wording, rounded
from iquery.records import Claim

_FROM = re.compile(r"(?:\bfrom|[从由])(?:[^|,，;；]{0,16}?(?:的|\bof))? ?(?:about |around |约)?$")
_TO = re.compile(r"(?:\bto|[至到])了?(?:[^|,，;；]{0,16}?(?:的|\bof))? ?(?:about |around |just |only |约)?$")
_THAN = re.compile(
    r"(?: [\w-]+){0,4}? than |(?<=ahead) of |(?<=above) |(?<=below) |(?<=behind) |(?<=ceeds) |(?<=rails) "
    r"|(?<=[于出先后及])"
)
_THAN_BEFORE = re.compile(r"(?<![占同环对相])[比较](?![例重率])")
_NO_SUBJECT = re.compile(
    r"\s*(?:(?:which|that|it|is|was|are|or|a|an|about|roughly|just|only|well|far|slightly|much|[$\d.,%]+|points?)\s+"
    r"|[同环]比|[远略仅也还]|明显|显著)*"
)
_OPENS_A_PAIR = re.compile(r"(?: [a-z]+){0,3}(?: ?\(|: ?|, (?:at )?|，)")
_VERSUS = re.compile(r"\w{0,3}(?: [a-z]+){0,2},? ?(?:vs\.?|versus|against|compared (?:with|to)|对比?|比) ?")
_CHANGE_COLUMN = re.compile(r"change|growth|yoy|mom|增长|变化|[同环]比")
_SINCE = re.compile(
    r"\b(?:since|from|over|than|vs|versus|compared|against|between|year.on.year|yoy|after|before|until)\b"
    r"|except|apart|[比较从自除]|以来",
    re.I,
)
_EVERY_PERIOD = re.compile(r"\b(?:every|each) (?:year|quarter|month|week)\b|\bsteadily\b|逐[年季月周]")
_OF_A_GAP = re.compile(r"\b(?:gap|difference|lead|spread|loss|deficit)|widened|narrowed|幅|差|亏", re.I)
_SLOWS = re.compile(r"growth|rising|falling|growing|.幅|增长", re.I)

Pair = tuple[Quantity, Quantity]


def wrong_directions(draft: Draft, say: Wording) -> Iterator[Claim]:
    taken: set[int] = set()
    for figure in draft.figures:
        if figure.quantity and (word := direction_of(draft, figure)):
            taken.add(word.start)
            if not _is_hedged(draft, word) and (claim := _sized(draft, figure, figure.quantity, word, say)):
                yield claim
    for passage in draft.prose.passages:
        for word in directions_in(draft, passage.start, passage.end):
            if _is_hedged(draft, word):
                continue
            claim = _from_to(draft, word, say) if word.in_time else None
            if not claim and word.start not in taken:
                claim = _in_a_period(draft, word, say) if word.in_time else _than(draft, word, say)
            if claim:
                yield claim


def _is_hedged(draft: Draft, word: Direction) -> bool:
    return bool(words.NEGATION.search(draft.unlabelled, draft.clause_at(word.start)[0], word.start))


def _sized(draft: Draft, figure: Traced, quantity: Quantity, word: Direction, say: Wording) -> Claim | None:
    """ "Fell by 5", "12% more"."""
    place = (word.start, word.end, figure.mention.start, figure.mention.end)
    if (ref := quantity.ref) and ref.column and word.in_time and _CHANGE_COLUMN.search(ref.column.words):
        is_wrong = quantity.value * word.sign < 0
        return draft.claim("direction", say("the_change", value=rounded(quantity.value)), *place) if is_wrong else None
    if not (difference := difference_in(quantity)):
        return None
    ordered = in_time_order(difference.first, difference.second) if figure.is_sure else None
    told = _as_told(draft, figure, difference, word) if figure.is_sure and not (word.in_time and ordered) else None
    pair = ordered if word.in_time and ordered else told
    base = difference.base
    if not pair and base:
        pair = (base, difference.other_than(base))
    if not pair:
        return None
    start, end = pair
    if (end.value - start.value) * word.sign < 0:
        return draft.claim("direction", _values(pair, word, say), *place)
    right = (end - start) / start
    if base and base is not start and not figure.mention.stands_for(abs(right.value) * 100):
        reason = say("change_base", how=right.written(), value=f"{rounded(right.value * 100)}%")
        return draft.claim("base", reason, figure.mention.start, figure.mention.end)
    return None


def _as_told(draft: Draft, figure: Traced, difference: Difference, word: Direction) -> Pair | None:
    """What the subject is set against, then the subject."""
    sides = (difference.first, difference.second)
    if figure.passage.kind == "row":
        subject = _side_in(draft, (figure.passage.start, figure.mention.start), sides)
        return (difference.other_than(subject), subject) if subject and figure.mention.sign else None
    before, against = _subject_and_object(draft, word)
    if against and (baseline := _side_in(draft, against, sides)):
        return baseline, difference.other_than(baseline)
    said = draft.text[slice(*before)]
    quoted = [
        side for other in draft.figures_in(figure.passage.start, word.start) for side in sides if _is(other, side)
    ]
    subject = _side_in(draft, before, sides) if not word.in_time else None
    if len(quoted) == 2 and (which := re.search("(前者|the former)|后者|the latter", said, re.I)):
        subject = quoted[0 if which[1] else 1]
    return (difference.other_than(subject), subject) if subject else None


def _subject_and_object(draft: Draft, word: Direction) -> tuple[Extent, Extent | None]:
    """A clause with no subject of its own has that of the last one that is no comparison."""
    text, passage = draft.unlabelled, draft.prose.passage_at(word.start)
    start, end = draft.clause_at(word.start)
    against, stop = None, word.start
    if marker := _THAN_BEFORE.search(text, start, word.start):
        against, stop = (marker.end(), word.start), marker.start()
    elif marker := _THAN.match(text, word.end, end):
        against = (marker.end(), end)
    goes_on = bool(_NO_SUBJECT.fullmatch(text, start, stop))
    while goes_on and start - 2 > passage.start and text[start - 1] not in ";；":
        start, stop = draft.clause_at(start - 2)
        goes_on = bool(words.AGAINST.match(text[start:stop].lstrip()))
    if aside := words.AGAINST.search(text, start, stop):
        stop = aside.start()
    return (start, stop), against


def _side_in(draft: Draft, extent: Extent, sides: Sequence[Quantity]) -> Quantity | None:
    """The one that the words name or quote, where they leave out the other."""
    found = [
        side
        for side in sides
        if any(_is(figure, side) for figure in draft.figures_in(*extent))
        or any(
            _names(naming, side) and not all(_names(naming, each) for each in sides)
            for naming in draft.namings_in(*extent)
        )
    ]
    return found[0] if len(found) == 1 and extent[0] < extent[1] else None


def _is(figure: Traced, side: Quantity) -> bool:
    return bool(figure.quantity and figure.quantity.core == side.core)


def _names(naming: Naming, side: Quantity) -> bool:
    if naming.key:
        return bool(naming.all & side.rows(naming.evidence))
    return any(naming.evidence.columns[at] in side.columns for at in naming.all)


def _from_to(draft: Draft, word: Direction, say: Wording) -> Claim | None:
    """ "Rose from 5 to 3" is wrong whatever the results are."""
    passage = draft.prose.passage_at(word.start)
    start, end = draft.clause_at(word.start)
    if len(directions_in(draft, start, end)) > 1 or passage.kind == "row":
        return None
    figures = [figure for figure in draft.figures_in(start, end) if figure.quantity]
    old, new = ([figure for figure in figures if marker.search(figure.mention.before)][:1] for marker in (_FROM, _TO))
    if not (old and new and old[0].quantity and new[0].quantity) or old[0] is new[0]:
        return None
    first, second = old[0].mention, new[0].mention
    are_unlike = first.is_rate != second.is_rate and not (first.borrowed or second.borrowed)
    if are_unlike or re.search(r"rank|place|position|rang|排名|名次", draft.text[start:end], re.I):
        return None
    if len({first.unit, second.unit} - {None}) > 1 or (second.value - first.value) * word.sign >= 0:
        return None
    if first.sign == second.sign == -1:  # A loss "grows" as it falls.
        return None
    texts = [draft.text[mention.start : mention.end] for mention in (first, second)]
    places = (word.start, word.end, first.start, first.end, second.end)
    return draft.claim("direction", say("went", first=texts[0], second=texts[1]), *places)


def _than(draft: Draft, word: Direction, say: Wording) -> Claim | None:
    """ "A is higher than B", with a figure on each side, or a row."""
    before, against = _subject_and_object(draft, word)
    if not against:
        return _than_the_other(draft, word, before, say)
    if before[0] >= before[1]:
        return None
    left, right = ([f.quantity for f in draft.figures_in(*extent) if f.quantity] for extent in (before, against))
    pairs = [(other, one) for one in left for other in right if one != other and _are_comparable(one, other)]
    subjects, objects = draft.namings_in(*before), draft.namings_in(*against)
    for subject in subjects if not pairs else ():
        evidence = subject.evidence
        for other in (
            each for each in objects if each.key is subject.key and subject.key and not each.all & subject.all
        ):
            if len(subject.all) != 1 or len(other.all) != 1:
                return None
            start, end = draft.clause_at(word.start)
            is_about_something_else = re.search(
                r"\b(?:rank|score|rate)[sd]\b|_ (?:on|in|for|at) |排名", draft.unlabelled[start:end]
            )
            if is_about_something_else and not columns_named(draft.unlabelled[start:end], evidence):
                return None
            phrase = draft.unlabelled[word.start : against[0]]  # "Shorter sessions than" says what is measured.
            phrase = phrase if columns_named(phrase, evidence) else draft.unlabelled[start:end]
            measures = measures_meant(
                draft, evidence, phrase, draft.unlabelled[draft.prose.passage_at(start).start : start]
            )
            pairs += [(for_rows(each, evidence, other.all), for_rows(each, evidence, subject.all)) for each in measures]
    end = against[0] + len(draft.text[slice(*against)].rstrip(" .。"))
    return _contradicted(draft, pairs, word, say, against[0], end)


def _than_the_other(draft: Draft, word: Direction, before: Extent, say: Wording) -> Claim | None:
    """ "A's is higher", where two figures follow as "(5 vs. 3)", or the result has only one other row."""
    passage, (start, end) = draft.prose.passage_at(word.start), draft.clause_at(word.start)
    pairs: list[Pair] = []
    following = draft.figures_in(word.end, passage.end)[:2]
    if len(following) == 2 and (one := following[0].quantity) and (other := following[1].quantity):
        first, second = (figure.mention for figure in following)
        is_a_pair = _VERSUS.fullmatch(draft.text, first.end, second.start) and _OPENS_A_PAIR.fullmatch(
            draft.text, word.end, first.start
        )
        pairs = [(other, one)] if is_a_pair and _are_comparable(one, other) else []
    is_predicate = re.match(r"[.,;:(，。；]| \(|$", draft.text[word.end : end + 1]) or draft.text[word.start] == "更"
    for naming in draft.namings_in(*before)[:1] if not pairs and is_predicate and before[0] >= start else ():
        evidence = naming.evidence
        if naming.key and len(evidence.rows) == 2 and len(naming.all) == 1 and len(draft.namings_in(start, end)) == 1:
            measures = measures_meant(
                draft, evidence, draft.unlabelled[start:end], draft.unlabelled[passage.start : start]
            )
            pairs = [
                (for_rows(each, evidence, evidence.rows - naming.all), for_rows(each, evidence, naming.all))
                for each in measures
            ]
    return _contradicted(draft, pairs, word, say)


def _in_a_period(draft: Draft, word: Direction, say: Wording) -> Claim | None:
    """ "Sales rose in March", and "fell from 2021 to 2025"."""
    start, end = draft.clause_at(word.start)
    clause = draft.unlabelled[start:end]
    is_a_noun = _SLOWS.fullmatch(draft.text, word.start, word.end) or re.search(
        r"\b(?:the|an?|of)(?: \w+)? $", draft.text[start : word.start]
    )
    if (is_a_noun and clause.isascii()) or _OF_A_GAP.search(clause) or len(directions_in(draft, start, end)) > 1:
        return None
    pairs: list[Pair] = []
    is_steady = _EVERY_PERIOD.search(clause) and not _SINCE.search(clause)
    named_in = dict.fromkeys(naming.evidence for naming in draft.namings_in(start, end))
    for evidence in named_in or [each for each in draft.results if is_steady and each.turn is None]:
        namings = draft.namings_in(start, end, evidence)
        rows = evidence.rows.intersection(*(each.all for each in namings if each.key and not each.key.periods))
        dated = [rows & members for each in namings if each.key and each.key.periods for members in each.members]
        # "Order value rose every month" says nothing of `orders`.
        subject = draft.unlabelled[start : word.start].strip()
        subject = subject if words.PER.search(subject) else subject.rpartition(" ")[2]
        measures = measures_meant(draft, evidence, subject if is_steady else clause)
        quoted = [
            f.quantity
            for f in draft.figures_in(start, end)
            if f.quantity and f.quantity.ref and f.quantity.rows(evidence)
        ]
        timed = sorted((column for column in evidence.measures if column.time), key=lambda column: column.time or ())
        if len(timed) == 2 and len(named := rows.intersection(*dated)) == 1:
            pairs.append((cell(timed[0], min(named)), cell(timed[1], min(named))))
        points = [min(each) for each in dated if len(each) == 1 and min(each) in evidence.times]
        points.sort(key=evidence.times.__getitem__)
        if is_steady and len(rows) <= MOST_PERIODS:
            moves = [(old, new) for new in sorted(rows.intersection(*dated)) for old in evidence.rows_before(new)[:1]]
        elif not points or len(points) < len(dated):
            continue
        elif len(points) == 2 and re.search(r"\b(?:from|between)\b|[从由比较]", clause):
            moves = [(points[0], points[1])]
        elif len(points) == 1 and not _SINCE.search(clause):
            earlier = evidence.rows_before(points[0])
            moves = [(row, points[0]) for row in earlier[: None if re.search(r"\bto\b|[至到]", clause) else 1]]
        else:
            return None
        pairs += [
            (for_rows(each, evidence, frozenset([old])), for_rows(each, evidence, frozenset([new])))
            for each in quoted or measures
            for old, new in moves
        ]
    return _contradicted(draft, pairs, word, say)


def _are_comparable(one: Quantity, other: Quantity) -> bool:
    return one.columns == other.columns and (shape_of(one) == shape_of(other) or one.core.sign == other.core.sign)


def _contradicted(draft: Draft, pairs: Sequence[Pair], word: Direction, say: Wording, *places: int) -> Claim | None:
    """Only if every pair that may be meant goes the other way."""
    moves = [(end.value - start.value) * word.sign for start, end in pairs]
    if all(move <= 0 for move in moves) and any(moves):
        return draft.claim("direction", _values(pairs[0], word, say), word.start, word.end, *places)
    return None


def _values(pair: Pair, word: Direction, say: Wording) -> str:
    start, end = map(say.labelled, pair)
    return say("went", first=start, second=end) if word.in_time else say("against", first=end, second=start)
