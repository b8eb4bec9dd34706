"""Replies that show or announce code in place of running it, as small models often do."""

import re
from dataclasses import replace

from iquery.checks.figures import CheckedAnswer
from iquery.data.retrieval.words import keys_of
from iquery.models.replies import ProposedCall, Reply
from iquery.nodes.llm.budget import has_results, has_tried_code
from iquery.nodes.llm.memory import memory_of
from iquery.nodes.llm.shown_code import ShownCode, normalized, shown_python, shown_queries
from iquery.nodes.llm.small_models import is_small
from iquery.nodes.runtime import Run
from iquery.nodes.state import State
from iquery.nodes.turn.transcript import as_call, known_calls
from iquery.nodes.turn.verification import documentation

_BROKEN_CALL = re.compile(
    r"\b(?:sql_inter|python_inter|fig_inter|extract_data)[\"'`]?\s*[({]|\b(?:sql_query|py_code)[\"']?\s*[:=]"
)
_ANNOUNCEMENT = re.compile(
    r"\b(?:let me|let['’]s|(?:i|we)(?:['’]ll| will|(?:['’]d| would)? need to|(?: am|['’]m| are|['’]re) going to))"
    r"\s+(?:\w+\s+){0,3}?"
    r"(?:run|rerun|execute|query|check|fetch|retrieve|find|count|calculate|compute|correct|fix|rewrite|join|plot|draw"
    r"|look(?! at (?:what|why|how|it|this|that)\b)|try(?! to (?:help|explain))"
    r"|(?:use|call) (?:\w+ ){0,2}`?(?:sql|query|\w+_inter|extract_data))\b"
    r"|\bi(?: am|['’]m) (?:now )?(?:running|querying|fetching|checking)\b"
    r"|(?:我将|我会|我来|让我|我先|我现在|我需要|我们需要|接下来|正在为)[^。？?]{0,12}"
    r"(?:查询|查一下|执行|运行|统计|计算|修正|修改|绘制)",
    re.IGNORECASE,
)
_OFFER = re.compile(
    r"\b(?:if|once|when|whenever) (?:you|needed|so|that)\b|\b(?:let me know|tell me|you (?:can|could|may))\b|\?"
    r"|如果|如需|若|告诉我|可以|建议|[吗？]",
    re.IGNORECASE,
)
_DRAWS = re.compile(r"\bplt\.|\.plot\b")
_EXAMPLE = re.compile(r"\b(?:example|for instance)\b|例如|比如|示例", re.IGNORECASE)
# Data has codes, queries and things that do not run too, so each of these needs the words around it.
_DO_NOT_RUN = re.compile(
    r"\b(?:don['’]?t|not|never|without|no need to)\s+(?:actually\s+)?(?:run|execut)\w*\s*"
    r"(?:[.,;:!)]|$|(?:it|this|that|them|anything|(?:the|any) (?:sql|quer\w+|code))\b)"
    r"|(?:不[要用必需]+|别|无需|勿)(?:执行|运行|跑)(?!的)|不(?:执行|运行)(?![\w？?])",
    re.IGNORECASE,
)
_ABOUT_CODE = re.compile(
    r"\b(?:the|an?|some|your|that|what|which|write|me) (?:sql|(?:python|pandas) (?:code|script))\b"
    r"|\b(?:the|a|your|that|what|which) (?:query|code|script)\s*(?:[.?!,]|$|(?:to|you|would|did|behind|only)\b)"
    r"|\b(?:the|a) query (?:for|that)\b|\bwrite\b(?: \w+){0,3} (?:query|code|script)\b"
    r"|\bhow (?:do|would|can) (?:i|you)\b.*\b(?:sql|pandas|python)\b"
    r"|(?:写|给出|给我|解释|用了|用的).{0,20}(?:sql|语句|脚本)|(?:写|这段|(?:python|pandas) ?).{0,20}代码"
    r"|(?:sql|语句).{0,4}(?:怎么写|是什么)",
    re.IGNORECASE,
)
_RUN = re.compile(r"\b(?:run|execute)\b|执行|运行", re.IGNORECASE)
_ASKS_FOR_A_FACT = re.compile(  # Then its words need not be the schema's, which may be in another language.
    r"\b(?:who|which|how (?:many|much))\b(?!.*\byour?\b)|^(?!.*[你您]).*(?:谁|哪[个一家位]|多少)", re.IGNORECASE
)
_ABOUT_SCHEMA = re.compile(
    r"\b(?:tables?|columns?|fields?|schema)\b|表(?![示现达明])|字段|列(?![出举])|结构"
    r"|\b(?:what|which|describe|about|overview|summari[sz]e)\b(?:\W+\w+){0,3}?\W+(?:data(?:base| ?set)?|files?)\b"
    r"|(?:什么|哪些|介绍|描述).{0,6}数据|数据.{0,6}(?:什么|哪些|概况)",
    re.IGNORECASE,
)
_ABOUT_MEANING = re.compile(
    r"\bdo(?:es)?\b.*\bmean\b|\b(?:meaning|defin\w+|stands? for|thanks?)\b|意思|含义|定义|谢", re.IGNORECASE
)


def wants_code_only(state: State) -> bool:
    """Whether the user asked to see code, and not to have it run."""
    said = " ".join([state["turn"]["question"], *(entry.get("said", "") for entry in state["transcript"])])
    return bool(_DO_NOT_RUN.search(said) or (_ABOUT_CODE.search(said) and not _RUN.search(said)))


def needs_step(checked: CheckedAnswer, state: State, run: Run) -> bool:
    """Whether a question on the data was answered from nothing, or from the schema's samples and estimates."""
    question, remembered = state["turn"]["question"], memory_of(state).entries
    if has_results(state) or wants_code_only(state) or _ABOUT_SCHEMA.search(question):
        return False
    if not any("call_id" in old for old in remembered):  # Then no earlier result can be meant either.
        catalogs = run.services.for_source(state["source"]).dataset.catalogs
        tables = [table for catalog in catalogs for table in catalog.tables]
        names = [*(table.name for table in tables), *(column.name for table in tables for column in table.columns)]
        subject = set(keys_of(question))
        if not (is_small(state, run) and question.rstrip().endswith(("?", "？"))):  # It may make up a bare "No".
            subject &= set(keys_of(checked.text))
        if not _ASKS_FOR_A_FACT.search(question):
            subject &= set(keys_of(" ".join(names)))
        if checked.faults or (subject and not has_tried_code(state) and not _ABOUT_MEANING.search(question)):
            return True
    known = "\n".join([documentation(state, run), *(old["text"] for old in remembered)]).replace(",", "")
    return any(each.origin == "dictionary" and each.text.replace(",", "") not in known for each in checked.figures)


def code_in_text(reply: Reply, state: State) -> Reply:
    """The reply as a call, where it shows a query or a chart that has not run. Its prose may make up the result."""
    if reply.calls or wants_code_only(state):
        return reply
    if queries := _unrun_queries(reply.text, state, reply.cut_off):
        call = ProposedCall("sql_inter", {"sql_query": queries[-1]})
    elif charts := [code for code in _unrun_python(reply.text, state, reply.cut_off) if _DRAWS.search(code)]:
        call = ProposedCall("fig_inter", {"py_code": charts[-1]})
    else:
        return reply
    return replace(reply, text="", calls=[call], cut_off=False, original=None)


def leaves_work_undone(text: str, state: State) -> bool:
    """Whether a reply with no call stands where a call should."""
    if wants_code_only(state):
        return False
    if _BROKEN_CALL.search(text) or _unrun_queries(text, state) or _unrun_python(text, state):
        return True
    outcomes = {step["status"] for step in state["steps"] if step["tool"] != "search_schema"}
    if "error" in outcomes and "ok" not in outcomes:
        return True
    sentences = _sentences(text)
    # Once a step has succeeded, only a reply that ends on its announcement lacks an answer.
    suspects = sentences[-1:] if "ok" in outcomes else sentences
    return any(_ANNOUNCEMENT.search(sentence) and not _OFFER.search(sentence) for sentence in suspects)


def lacks_its_chart(state: State) -> bool:
    """Whether the turn tried to draw one, and made no file."""
    steps = state["steps"]
    failed = any(step["tool"] == "fig_inter" and step["status"] != "ok" for step in steps)
    return failed and not any(step["files"] for step in steps)


def _unrun_queries(text: str, state: State, cut_off: bool = False) -> list[str]:
    """A query that is only offered beside a sound result, or that illustrates the schema, is part of the answer."""

    def is_offered(shown: ShownCode) -> bool:
        lead_in = _sentences(shown.text_before)[-1]
        if state["verdict"] == "sound":
            return bool(_OFFER.search(lead_in))
        return bool(_EXAMPLE.search(lead_in) and _ABOUT_SCHEMA.search(state["turn"]["question"]))

    if not shown_queries(text, cut_off=cut_off):  # Most replies show none, so no call need be compared.
        return []
    tried = [*_tried(state), *(normalized(step.get("sql", "")) for step in state["steps"])]
    shown = shown_queries(text, cut_off=cut_off, in_sentences=not any(tried))  # One may sketch a query that has run.
    return [each.code for each in shown if normalized(each.code) not in tried and not is_offered(each)]


def _unrun_python(text: str, state: State, cut_off: bool = False) -> list[str]:
    """An answer may quote a part of the cell that ran."""
    cells = shown_python(text, cut_off=cut_off)
    return [code for code in cells if not any(normalized(code) in cell for cell in _tried(state))]


def _tried(state: State) -> list[str]:
    return [normalized(as_call(call).code) for call in known_calls(state)]


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|(?<=[。！？\n])(?=.)", text.strip())
