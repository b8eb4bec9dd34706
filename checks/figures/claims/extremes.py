"""A superlative, such as "the highest" or 最低, against the column."""

import math
import re
from collections.abc import Iterator, Sequence

from iquery.checks.figures.claims.measures import MOST_PERIODS, measures_meant
from iquery.checks.figures.comparisons import difference_in, directions_in, for_rows, row_formulas, shape_of
from iquery.checks.figures.draft import Draft
from iquery.checks.figures.results.evidence import Evidence
from iquery.checks.figures.results.labels import Naming, columns_named
from iquery.checks.figures.results.quantities import Quantity
from iquery.checks.figures.text import words
from iquery.checks.figures.text.spelled import COUNT
from iquery.checks.figures.wording import Wording, rounded
from iquery.records import Claim

SUPERLATIVE = re.compile(
    r"""
    (?<![a-z-])(?:
        (?P<high>highest|largest|biggest|greatest|longest|heaviest|tallest|busiest|priciest|peak(?:ed|s)?|leader
          |leads(?![ ]to)|(?:ranks?|comes?|came)[ ]first|(?<=the[ ])(?:top|most)(?![ -](?:\d|of\b|recent))
          |most(?=[ ](?:common|popular|frequent|expensive|profitable|valuable))|best(?=[ -]sell)|tops)
      | (?P<low>lowest|smallest|fewest|shortest|lightest|cheapest|quietest|low[ ]point|bottomed[ ]out|(?<=the[ ])least)
      | (?P<either>best|worst|strongest|weakest|(?<=grew[ ]|rose[ ]|fell[ ])(?:fast|slow)est
          |(?<=the[ ])(?:fast|slow|steep|sharp|deep|wid|narrow|thinn|old|young|rich|poor)est)
    )(?![a-z])
    | (?P<high_zh>最(?:[高多大长贵重]|畅销|常见|受欢迎)(?!的?[ ]?\d+[ ]?[个名位])|居首|位?[居列]第一|排名?第一|峰值)
    | (?P<low_zh>最(?:[低少小短轻]|便宜)|垫底|低谷)
    | (?P<either_zh>最[好差佳快慢强弱])
    """,
    re.X | re.I,
)
_NOT_THE_FIRST = re.compile(
    rf"(?:second|third|fourth|fifth|\d(?:nd|rd|th)|next|one of|\ba|among|near|of|to|from|than|below|behind|after"
    rf"|{COUNT}|\d)[ -](?:the |its |our |their )?$|(?:其次|第.|仅次于|[比较于])\w{{0,3}}$",
    re.I,
)
_SEVERAL = re.compile(rf"[ -]{COUNT}|.{{0,12}}之一|的?前?{COUNT}[个名位家种类]", re.I)
_SCOPE = re.compile(
    r"\b(?:among(?:st)?|within|excluding|except|apart|aside|outside|besides|ignoring|leaving|without|other|others|rest"
    r"|remaining|after|since|until|half|if|when|otherwise|only counting|larger?|big(?:ger)?|major|small(?:er)?|main)\b"
    r"|^of\b|\bof (?:the )?(?:two|three|four|five|these|those)\b|\bof the \w+ \w+s\b"
    r"|只看|仅看|除|其[余他]|剩|之后|以来|半年|如果|若|(?<![集其])[中里内](?![国心等])|两者|[大中小]型|主要",
    re.I,
)
_OPINION = re.compile(
    r"\b(?:problem|issue|concern|opportunit|priorit|choice|option|bet|candidate|target|lever|driver|factor|surprise|sign|way"
    r"|potential|impact|threat|worry|value for)|问题|机会|潜力|值得|影响|优先|性价比",
    re.I,
)
_THE_MOST = re.compile(r" (?:common|popular|frequent|expensive|profitable|valuable|likely|often|active|used)\b")
_OF_A_CHANGE = re.compile(
    r"\b(?:change|move|gain|los[se]|swing|gap|improve|grow|differ|jump|add(?:ed|s)|lost)|变[化动]|差[距额异]|增速|贡献",
    re.I,
)
_IS = re.compile(
    r"(?:[\w%' -]{0,48}?(?: (?:is|was|are|were|in|for|on|at|to|from|by)|:)(?: the)? "
    r"|\w{0,12}?(?:[是为:]|在|来自) ?| ?\()"
)
_COPULA = re.compile(r" (?:is|are|was|were) (?:\w+ )?the $")
_A_QUALITY = re.compile(r" [a-z]+(?:al|ive|ous|ble|ent|ant|ful|ic|ed|ly|ile)\b")
_STANDS_ALONE = re.compile(
    r" ?(?:the \w+est(?: of (?:all|any \w+|the year))?|[为是](?:全年)?最[高低多少])(?:[.。，]|$)"
)
_AT = re.compile(r"(?:[\w' -]{0,32}?,? (?:at|of)|\w{0,6}，?[达为]到?|[\w' -]{0,24}\() ?(?:about |just |only |约)?")
_A_LEVEL = re.compile("peak|low point|bottomed|峰值|低谷", re.I)
_IN_PERCENT = re.compile(r"percent|%|relative|百分比", re.I)
_IN_AMOUNT = re.compile(r"in dollars|absolute|绝对", re.I)
Ranking = tuple[str, dict[int, float], tuple[int, ...]]  # A measure, each row's value, the ends that may be meant.
_NOBODY = re.compile(r"none|null|nan|unknown|others?|n/a|未知|其他|", re.I)


def wrong_extremes(draft: Draft, say: Wording) -> Iterator[Claim]:
    for word in SUPERLATIVE.finditer(draft.unlabelled):
        if _is_plain(draft, word) and (subjects := _subjects(draft, word)):
            reasons = [_refuted(draft, word, subject, say) for subject in subjects]
            if all(reasons):
                subject = subjects[0]
                yield draft.claim("extreme", reasons[0], *word.span(), subject.start, subject.end)


def _is_plain(draft: Draft, word: re.Match[str]) -> bool:
    """Not "the second highest", "one of the highest" or "the highest among the rest"."""
    text, passage = draft.unlabelled, draft.prose.passage_at(word.start())
    start, end = draft.clause_at(word.start())
    return passage.kind in ("prose", "item") and not (
        _NOT_THE_FIRST.search(text, max(start, word.start() - 24), word.start())
        or _SEVERAL.match(text, word.end(), end)
        or words.NEGATION.search(text, start, word.start())
        or _OPINION.search(text, start, end)
        or any(
            not re.match(r"among(?:st)? _", found.string[found.start() :])
            for found in _SCOPE.finditer(text[passage.start : end])
        )
    )


def _subjects(draft: Draft, word: re.Match[str]) -> list[Naming]:
    """The label that the word is said of, in each result that has it."""
    text, passage = draft.unlabelled, draft.prose.passage_at(word.start())
    start, end = draft.clause_at(word.start())
    namings = [
        naming
        for naming in draft.namings_in(passage.start, passage.end)
        if naming.key and naming.all < naming.evidence.rows
    ]
    others = [found.start() for found in SUPERLATIVE.finditer(text, start, end) if found.start() != word.start()]
    start = max([start, *(at for at in others if at < word.start())])
    before = [naming for naming in namings if start <= naming.start < word.start()]
    after = [
        naming
        for naming in namings
        if word.end() <= naming.start < end and _IS.fullmatch(text, word.end(), naming.start)
    ]
    if before and after:
        is_one_result = before[-1].evidence is after[0].evidence and before[-1].key is after[0].key
        chosen = (
            before[-1:]
            if is_one_result and not re.search("[是为]|:| (?:is|was|in) ", text[word.end() : after[0].start])
            else []
        )
    elif before:
        is_a_period = (
            before[-1].key and before[-1].key.periods and not re.search("than $|比$", text[start : before[-1].start])
        )
        is_a_setting = not is_a_period and re.search(
            r"\b(?:in|for|at|on|from|of|than|to|behind|unlike|over) (?:the )?$|[在比]$",
            text[start : before[-1].start],
            re.I,
        )
        gap, rest = text[before[-1].end : word.start()], text[word.end() : end]
        owns_it = (gap.startswith("'s") and not _COPULA.search(gap)) or re.match(r"的\w{0,6}[是为]\D", rest)
        chosen = [] if is_a_setting or owns_it else before[-1:]
    elif after:
        chosen = after[:1]
    else:  # "May sold 500, the highest of the year" is said of the label that opens it, if it has no other.
        earlier = [naming for naming in namings if naming.start < start]
        is_sole = earlier and all(naming.start - passage.start <= 4 for naming in earlier)
        chosen = earlier[:1] if is_sole and _STANDS_ALONE.match(text, start, passage.end) else []
    if len({naming.key for naming in before if naming.evidence is before[-1].evidence}) > 1:
        return []
    return [naming for naming in namings if chosen and naming.start < chosen[0].end and chosen[0].start < naming.end]


def _refuted(draft: Draft, word: re.Match[str], subject: Naming, say: Wording) -> str:
    """What the result says instead; empty where the claim may hold."""
    evidence, kind = subject.evidence, (word.lastgroup or "").removesuffix("_zh")
    if any(len(rows) > 1 for rows in subject.members):
        return ""
    passage = draft.prose.passage_at(word.start())
    rows = subject.all
    if subject.start > word.start() and ":" in draft.text[word.end() : subject.start]:  # A heading, and its list.
        rows = rows.union(*(each.all for each in draft.namings_in(subject.start, passage.end, evidence) if each.key))
    rankings = _changes(draft, word, evidence, say)
    if rankings is None:
        ends = {"high": (1,), "low": (-1,), "either": (1, -1)}[kind]
        rankings = [(say.measure(each), _scores(each, evidence), ends) for each in _measures(draft, word, evidence)]
    rivals = [
        row for row in evidence.rows if not any(_NOBODY.fullmatch(str(key.cells[row])) for key in evidence.keys[:1])
    ]
    within = [
        each.all for each in draft.namings_in(passage.start, passage.end, evidence) if each.key and rows < each.all
    ]
    rivals = [row for row in rivals if all(row in field for field in within)]  # "The best month of Q1".
    reasons = []
    for name, scores, ends in rankings:
        values = {
            row: value for row, value in scores.items() if (row in rivals or row in rows) and not math.isnan(value)
        }
        if ends != (1,):  # A row with nothing may well be left out of "the lowest".
            values = {row: value for row, value in values.items() if value or row in rows}
        sizes = {row: abs(value) for row, value in values.items()}
        readings = [(values, end) for end in ends] + (
            [(sizes, -1 if kind == "low" else 1)] if len(ends) > 1 or max(values.values(), default=0) <= 0 else []
        )
        if not rows & values.keys() or any(_holds(rows, each, end > 0, evidence) for each, end in readings):
            return ""
        is_high = ends[0] > 0 and not re.match("worst|weakest|slowest|最[差慢弱]", word[0], re.I)
        best = (max if is_high else min)(values, key=values.__getitem__)
        told = {"measure": name, "label": say.label(evidence, best), "value": rounded(values[best])}
        reasons.append(say("highest" if is_high else "lowest", **told))
    return say("semicolon").join(list(dict.fromkeys(reasons))[:2])


def _scores(measure: Quantity, evidence: Evidence) -> dict[int, float]:
    return {row: for_rows(measure, evidence, frozenset([row])).value for row in evidence.rows}


def _changes(draft: Draft, word: re.Match[str], evidence: Evidence, say: Wording) -> list[Ranking] | None:
    """For "the biggest drop": each change that may be meant, in amount and in per cent. None for any other word."""
    start, end = draft.clause_at(word.start())
    clause = draft.unlabelled[start:end]
    near = max(start, word.start() - 18), min(end, word.end() + 32)
    moves = {each.sign for each in directions_in(draft, *near) if each.in_time}
    if _A_LEVEL.match(word[0]) or not (moves or _OF_A_CHANGE.search(draft.unlabelled, *near)):
        return None
    is_greatest = len(moves) == 1 and not re.search("low|慢", f"{word.lastgroup} {word[0]}")
    ends = tuple(moves) if is_greatest else (1, -1)
    named = [
        column for column in evidence.measures if _OF_A_CHANGE.search(column.words) or words.GAP.search(column.words)
    ]
    rankings: list[Ranking] = [(column.name, column.values, (1, -1)) for column in named]
    timed = sorted((column for column in evidence.measures if column.time), key=lambda column: column.time or ())
    periods = [(f"{timed[0].name} → {timed[1].name}", timed[0].values, timed[1].values)] if len(timed) == 2 else []
    if not periods and len(evidence.times) <= MOST_PERIODS and evidence.times:
        before = {row: earlier[0] for row in evidence.rows if (earlier := evidence.rows_before(row))}
        for measure in measures_meant(draft, evidence, clause.replace("percent", "").replace("%", "")):
            scores = _scores(measure, evidence)
            periods.append(
                (say.measure(measure), {row: scores.get(old, math.nan) for row, old in before.items()}, scores)
            )
    for name, old, new in periods:
        moved = {row: new[row] - old[row] for row in old if row in new and old[row]}
        if not _IN_AMOUNT.search(clause):
            relative = {row: 100 * move / abs(old[row]) for row, move in moved.items()}
            rankings.append((say("change_of", name=name) + " (%)", relative, ends))
        if not _IN_PERCENT.search(clause):
            rankings.append((say("change_of", name=name), moved, ends))
    gaps = [formula for formula in row_formulas(draft, evidence) if difference_in(formula) and not periods]
    return rankings + [(say.measure(gap), _scores(gap, evidence), (1, -1)) for gap in gaps]


def _holds(rows: frozenset[int], scores: dict[int, float], highest: bool, evidence: Evidence) -> bool:
    """Over the whole result, or, where rows are groups within groups, among those that share a label."""
    for row in rows & scores.keys():
        fields: list[Sequence[int]] = [list(scores)]
        for key in evidence.keys if len(evidence.keys) > 1 and not evidence.has_unique_label else ():
            fields.append([other for other in scores if key.cells[other] == key.cells[row]])
        if any(scores[row] == (max if highest else min)(scores[other] for other in field) for field in fields):
            return True
    return False


def _measures(draft: Draft, word: re.Match[str], evidence: Evidence) -> list[Quantity]:
    text, passage = draft.unlabelled, draft.prose.passage_at(word.start())
    start, end = draft.clause_at(word.start())
    clause = text[start:end]
    lead_in = text[passage.start : start] if not draft.figures_in(passage.start, start) else ""
    measures = measures_meant(
        draft, evidence, text[word.start() : end] if clause.isascii() else clause, f"{lead_in} {clause}"
    )
    is_open = len(measures) >= len(evidence.measures)
    following = text[word.end() : end]
    is_a_quality = _A_QUALITY.match(following) or _COPULA.search(text, start, word.start())
    is_measured = _THE_MOST.match(following) or columns_named(following.strip().partition(" ")[0], evidence)
    if word[0].lower() in ("most", "least") and is_a_quality and not is_measured:
        return []  # "The most punctual" may be the lowest of some column.
    quoted = [
        (f, f.quantity.core)
        for f in draft.figures_in(passage.start, passage.end)
        if f.quantity and len(f.quantity.rows(evidence)) == 1
    ]
    for figure, quantity in quoted:
        if figure.mention.start >= word.end() and _AT.fullmatch(text, word.end(), figure.mention.start):
            return [quantity, *([] if is_open else measures)]
    shapes = {shape_of(quantity): quantity for _, quantity in quoted}
    is_bare = re.match(r"[.,;]|$| of\b|[，。；]", text[word.end() : end + 1]) and len(quoted) > 1 and len(shapes) == 1
    return list(shapes.values()) if is_open and is_bare and clause.isascii() else measures
