"""The turns of phrase in which dictionaries give synonyms, the meanings of values, and business terms."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from iquery.data.schema import Term
from iquery.text import one_line

_QUOTES = "`'\"“”‘’「」 "
_BRACKETED = r"[(（][^()（）]*[)）]"
_LIST_ITEM = re.compile(rf"(?:{_BRACKETED}|[^,;，；、])+")
_LABEL_IN_BRACKETS = re.compile(r"(.+?)\s*[(（]([^()（）]+)[)）]")
_LABEL_AFTER_SIGN = re.compile(
    r"([^(（]{1,40}?)\s*(?:=>|->|→|[=：＝]|:(?!\d\d)|\s[-–—]\s|\s(?:means|stands for)\s|表示|代表)\s*(.+)"
)
_LABEL_AFTER_CODE = re.compile(r"(-?\d+|[A-Z])\s*[-–—为是]?\s*((?<=\W)[^\W\d].*|[\u3400-\u9fff].*)")
_CODE = re.compile(
    r"(?<![A-Za-z\d_.])(?:-?\d+|[A-Z]{1,3}|'[^']+')\s*"
    r"(?:[=：(（]|:(?!\d)|表示|代表|means|stands for|-(?=[\u3400-\u9fff]))"
)
_TRANSLATED = re.compile(r"[A-Z][\w -]*\s*[(（][\u3400-\u9fff]+[)）]", re.ASCII)
_ALSO_CALLED = re.compile(
    r"[(（]?(?:\b(?:also called|also known as|a\.k\.a\.|aka|synonyms?(?=:)|alias(?:es)?(?=:))(?!\w)"
    r"|又称|也称|又叫|也叫|(?:别名|同义词)(?=[:：]))[为作]?[:：]?\s*"
    r"((?:(?!`[^`]*[(=<>/*+])[^.。;；()（）])+)[)）]?[.。;；]?",
    re.IGNORECASE,
)
_OPENING = 40
_PROSE = re.compile(r"[a-z]{3}\. [A-Z]|。|^(?:it|this|that|which) |.{120}")
_ROW_IS = re.compile(
    r"\b(?:one|each|a) (?:row|record) (?:per|for each|is an?|is one|represents an?) ([a-z]+(?: [a-z]+)?)(?=[.,;:]|$)"
    r"|每一?(?:行|条)(?:记录|数据)?(?:是|为|代表|对应|表示)?一[个位名条笔张件次]([\u3400-\u9fff]{2,4})(?![\u3400-\u9fff])",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(
    r"^(?:whether (?:the \w+ |an? \w+ |they |it )?(?:is|are|has|have)|the \w+'s|the|an?) (?:an? )?"
    r"|^.{0,4}是否(?:已经?)?(?:为|是|有|开通了?|使用了?|购买了?)?|^.{1,4}的|^(?:用户|客户)(?=[\u3400-\u9fff]{2})(?!编号|名称|数量)",
    re.IGNORECASE,
)
_GLOSSARY = re.compile(
    r"^[\W\d]*(?:(?:business|key|common) )?(?:terms|terminology|definitions|metrics|kpis)\b"
    r"|glossary|术语|術語|名词解释|口径|(?:业务|指标)定义",
    re.IGNORECASE,
)
_TERM_NAME = rf"(?P<name>[^:：()（）.。,，]{{1,60}}?)\s*(?P<synonyms>{_BRACKETED})?\s*"
_TERM_BY_VERB = re.compile(
    rf"{_TERM_NAME}(?:\s(?:means|(?:is|are) defined as|refers to)\s|是指|指的是|定义为)[:：]?(?P<rest>.+)"
)
_TERM_BY_SIGN = re.compile(rf"{_TERM_NAME}(?:[:：=]|\s[-–—]\s|——|\s(?:is|are)\s|指(?!标)|是)(?P<rest>.+)")
_CONDITION = re.compile(r"`([^`]*(?:[=<>]|\s(?:IN|IS|LIKE|BETWEEN)\b)[^`]*)`", re.IGNORECASE)
_NOT_A_FILTER = re.compile(r"^\s*(?:SELECT|WITH|CASE)\b|\b(?:SUM|COUNT|AVG|MIN|MAX)\s*\(", re.IGNORECASE)
_CODE_SPAN = re.compile(r"(`+)(.+?)\1(?!`)")
_OPERATION = re.compile(r"\w\(|\S\s*[-+*/=<>|]\s*\S|\s(?:IN|IS|LIKE|BETWEEN)\b", re.IGNORECASE)
_HYPHENATED = re.compile(r"'[^']*'|\w+(?:-\w+)+")
_QUERY = re.compile(r"\s*(?:SELECT|WITH)\s", re.IGNORECASE)
_AGGREGATE = re.compile(r"`[^`]*\b(?:SUM|COUNT|AVG|MIN|MAX|MEDIAN)\s*\([^`]*`", re.IGNORECASE)
_FORMULA_LABEL = re.compile(
    r"formula|sql|expression|definition|calculation|(?:计算)?(?:公式|方式|口径)|定义", re.IGNORECASE
)


def bare(text: str) -> str:
    """Without Markdown's marks."""
    return (
        re.sub(r"\[([^\[\]]+)\]\([^()]*\)", r"\1", text).replace("\\_", "_").replace("`", "").replace("**", "").strip()
    )


def split_list(text: str) -> list[str]:
    items = (item.strip(_QUOTES + ".。") for item in re.split(r"[,;，；、/]|\sor\s", text))
    return [item for item in items if item]


def _items(text: str) -> list[str]:
    """Split at commas and the like, but not inside brackets."""
    text = re.sub(r"(?<=[)）])\s*(?:or\s|and\s|或|/|\s(?=[\w-]+\s?[(（]))", ",", text.rstrip(".。"))
    return [item.strip() for item in _LIST_ITEM.findall(text) if item.strip()]


def listed_values(text: str) -> dict[str, list[str]]:
    """`Female, Male`, with no meanings. A range such as `0-72` or `[0, 72]` is no list."""
    items = _items(text)
    if len(items) < 2 or text[0] in "[(" or any(len(item) > 40 or item in ("...", "…", "etc") for item in items):
        return {}
    return {item.strip(_QUOTES): [] for item in items}


def value_labels(text: str, known: Collection[str] = ()) -> dict[str, list[str]]:
    """`Female (女性), Male (男性)` or `1 = yes; 0 = no`. Empty unless all the text is of that form."""
    labels: dict[str, list[str]] = {}
    unexplained = 0
    for item in _items(text):
        found = next(
            filter(None, (form.fullmatch(item) for form in (_LABEL_AFTER_SIGN, _LABEL_IN_BRACKETS, _LABEL_AFTER_CODE))),
            None,
        )
        if item in known or not found:
            labels[item.strip(_QUOTES)] = []
            unexplained += item not in known
        else:
            labels[found[1].strip(_QUOTES)] = split_list(found[2])
    lone_remark = len(labels) == 1 and not known and not (_CODE.match(text) or _TRANSLATED.fullmatch(text))
    is_prose = any(len(value) > 40 or _PROSE.search(" ".join((value, *names))) for value, names in labels.items())
    return {} if unexplained or lone_remark or is_prose else labels


def inline_labels(text: str) -> dict[str, list[str]]:
    """Codes explained inside a description: `订单状态：1=已支付，2=已取消`."""
    starts = [found.start() for found in _CODE.finditer(text)]
    if len(starts) < 2:
        return {}
    parts = [_items(text[start:end])[0] for start, end in pairwise([*starts, len(text)])]
    parts = [re.split(r"\. |。", part)[0] for part in parts]
    return value_labels("; ".join(part if re.search(_BRACKETED, part) else part.rstrip(")）") for part in parts))


def take_synonyms(text: str) -> tuple[str, list[str]]:
    """The text without its "also called ...", and those names. Deep in a sentence, it has another subject."""
    for found in _ALSO_CALLED.finditer(text):
        before, names = text[: found.start()].rstrip(), split_list(found[1])
        is_of_subject = len(before) <= _OPENING or before[-1] in ".。;；"
        if is_of_subject and all(len(name.split()) <= 4 for name in names):
            rest, more = take_synonyms(text[found.end() :])
            return one_line(f"{before} {rest}").strip(" ,，;；"), names + more
    return text, []


def row_names(text: str) -> list[str]:
    """From "one row per customer"."""
    return [english or chinese for english, chinese in _ROW_IS.findall(text)]


def short_names(description: str) -> list[str]:
    """A description that opens with a mere phrase is another name: `用户的性别` gives `性别`."""
    opening = re.split(r"[,;.:，；。：(（]", description)[0]
    phrases = re.split(r" / |(?<=[a-z]) (?=[\u3400-\u9fff]{2})|(?<=[\u3400-\u9fff]) (?=[A-Z][a-z])", opening)
    names = [_LEAD_IN.sub("", phrase.strip(" /")) for phrase in phrases]
    return [name for name in names if len(name) > 1 and (len(name.split()) <= 3 if name.isascii() else len(name) <= 8)]


def is_glossary(headings: Sequence[str]) -> bool:
    return any(_GLOSSARY.search(heading) for heading in headings[1:][-2:] or headings)


def read_term(text: str, *, in_glossary: bool) -> Term | None:
    """Outside a glossary, only a sentence that plainly defines something is a term."""
    has_sql = _CONDITION.search(text) or _AGGREGATE.search(text) or (text.startswith("**") and _formulas(text))
    text = text.replace("**", "")
    found = _TERM_BY_VERB.fullmatch(text)
    if not found and (in_glossary or has_sql or re.match(r"An? \w+ \w+ is (?:one|an?|any) ", text)):
        found = _TERM_BY_SIGN.fullmatch(text)
    if not found or len(found["name"].split()) > 5:
        return None
    definition, synonyms = take_synonyms(found["rest"].strip())
    return make_term(found["name"] + (found["synonyms"] or ""), definition, synonyms)


def make_term(name: str, definition: str, synonyms: Sequence[str]) -> Term:
    names = split_list(re.sub(r"[()（）]", ",", re.sub(r"^(?:an?|the) ", "", name, flags=re.IGNORECASE))) or [name]
    conditions = _CONDITION.findall(definition)
    is_filter = len(conditions) == 1 and not _NOT_A_FILTER.search(conditions[0])
    is_ratio = re.search(r"\b(?:rate|ratio|share|percentage)$|率$|占比$", names[0], re.IGNORECASE)
    condition = conditions[0] if is_filter and not is_ratio else None
    formulas = () if is_filter and is_ratio else _formulas(definition)  # A rate is not the condition that it counts.
    return Term(names[0], definition, (*names[1:], *synonyms), condition, formulas)


def term_of_heading(headings: Sequence[str], text: str, term: Term | None) -> Term | None:
    """In a glossary with a heading for each term, the passage that gives the formula does not repeat the name."""
    is_unnamed = term is None or _FORMULA_LABEL.fullmatch(term.name)
    if is_unnamed and is_glossary(headings) and not _GLOSSARY.search(headings[-1]) and _formulas(text):
        return make_term(headings[-1], term.definition if term else text, ())
    return term


def _formulas(text: str) -> tuple[str, ...]:
    """The code spans that work something out. A name or a value in backticks is prose, and so is a whole query."""
    spans = [span.strip() for _, span in _CODE_SPAN.findall(text)]
    if any(map(_QUERY.match, spans)):
        return ()
    return tuple(span for span in spans if _OPERATION.search(span) and not _HYPHENATED.fullmatch(span))
