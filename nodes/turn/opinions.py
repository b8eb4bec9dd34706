"""Careful mode: when an answer gets a second opinion, and what is left to warn of afterwards."""

from collections.abc import Sequence
from dataclasses import replace

from iquery.checks.figures import steps_quoted
from iquery.checks.message import UNCHECKED, Message
from iquery.checks.opinions.agreement import results_agree
from iquery.checks.opinions.readings import disagreement
from iquery.models.model import BUILTIN
from iquery.nodes.llm.budget import step_limit
from iquery.nodes.runtime import Run
from iquery.nodes.state import Opinion, State, Update, turn_language
from iquery.nodes.turn.record import whole_steps
from iquery.nodes.turn.transcript import last_reply
from iquery.records import Figure, Finding, Step

OPINIONS = 2
_QUERY_TOOLS = ("sql_inter", "query_metrics")

_DOUBT = Message("a second opinion differs", "第二意见与本回答不一致")
_NO_ONE_QUERY = Message("the answer rests on more than a query", "本回答依据的不只是一条查询")
_NO_OTHER_READER = Message(
    "the built-in analyst reads a question only one way. Set IQUERY_SECOND_MODEL",
    "内置分析器对问题只有一种理解，请设置 IQUERY_SECOND_MODEL",
)
_NO_STEPS_LEFT = Message("this turn has tried as much as it may", "本轮的尝试次数已用完")
_NONE_RAN = Message("no other query gave a result to compare", "没有其他查询给出可比较的结果")
_MODEL_FAILED = Message("the request for it failed ({error})", "请求失败（{error}）")


def start_opinion(state: State, run: Run, figures: Sequence[Figure]) -> Update:
    """Sets the draft aside, if it is due for a second opinion. Only the user's feedback earns it another."""
    steps, last = [Step.from_dict(step) for step in state["steps"]], state.get("opinion")
    basis = _basis(steps, figures)
    if not state["modes"].get("careful") or not basis or _obstacle(state, run, steps, basis):
        return {}
    if last and not (basis != last["basis"] and _user_said(state, last, "feedback")):
        return {}
    *transcript, draft = state["transcript"]
    opinion = Opinion(
        basis=basis,
        draft=draft,
        first_step=len(steps),
        first_note=len(state["notes"]),
        replies=[],
        reply_id="",
        error="",
    )
    return {"opinion": opinion, "transcript": transcript}


def is_running_opinion(state: State) -> bool:
    """Whether the latest calls are a second opinion's."""
    opinion = state.get("opinion")
    return bool(opinion and opinion["draft"] and opinion["reply_id"] == last_reply(state["transcript"])["id"])


def opinions_wanted(state: State, run: Run) -> int:
    return min(OPINIONS, step_limit(state, run.settings) - len(state["steps"]))


def differing(steps: Sequence[Step], basis: Sequence[int], opinion: Opinion) -> list[int]:
    """The second opinion's steps whose result is that of none of the answer's queries."""
    return [
        position
        for position in _usable(steps, basis, opinion)
        if all(results_agree(steps[own], steps[position]) is False for own in basis)
    ]


def readings(state: State, run: Run, own: Step, other: Step) -> str:
    dataset = run.services.for_source(state["source"]).dataset
    dialects = [dataset.catalog(step.args.get("source")).source.dialect for step in (own, other)]
    return disagreement(own, other, dialects, turn_language(state))


def opinion_findings(state: State, run: Run, figures: Sequence[Figure]) -> list[Finding]:
    if not state["modes"].get("careful"):
        return []
    steps, opinion = whole_steps(state, run.folder), state.get("opinion")
    if not (basis := _basis(steps, figures)):
        return []
    if not opinion:
        reason = _obstacle(state, run, steps, basis)
    elif _user_said(state, opinion, "reply"):  # The user has said which reading was meant.
        return []
    elif any(steps[position].tool not in _QUERY_TOOLS for position in basis):
        reason = _NO_ONE_QUERY
    elif others := differing(steps, basis, opinion):
        return [Finding("disagreement", readings(state, run, steps[basis[-1]], steps[others[0]]))]
    elif _usable(steps, basis, opinion):
        return []
    else:
        reason = _MODEL_FAILED(error=opinion["error"].rstrip(".")) if opinion["error"] else _NONE_RAN
    language = turn_language(state)
    return [UNCHECKED(doubt=_DOUBT, reason=reason).finding("unchecked", language)] if reason else []


def without_opinions(steps: Sequence[Step], but: Sequence[int] = ()) -> list[Step]:
    """As if the second opinion's steps had not run. They keep their places, by which figures name the others."""
    return [
        replace(step, status="refused", output="", rows=[], warnings=[])
        if step.second_opinion and position not in but
        else step
        for position, step in enumerate(steps)
    ]


def _basis(steps: Sequence[Step], figures: Sequence[Figure]) -> list[int]:
    """The steps that an answer quotes; for one with no figures, its last."""
    ran = [position for position, step in enumerate(steps) if step.status == "ok" and step.tool != "search_schema"]
    quoted = sorted(steps_quoted(figures).intersection(ran))
    own = [position for position in ran if not steps[position].second_opinion]
    return [position for position in quoted if position in own] or quoted or own[-1:]


def _obstacle(state: State, run: Run, steps: Sequence[Step], basis: Sequence[int]) -> Message | None:
    if any(steps[position].tool not in _QUERY_TOOLS for position in basis) or (state["plan"] and len(basis) > 1):
        return _NO_ONE_QUERY
    if state["model"] == BUILTIN and run.settings.second_model in (None, BUILTIN):
        return _NO_OTHER_READER
    return _NO_STEPS_LEFT if state["verdict"] == "spent" or opinions_wanted(state, run) < 1 else None


def _usable(steps: Sequence[Step], basis: Sequence[int], opinion: Opinion) -> list[int]:
    """
    The steps that stand for the second opinion, among them a query of the draft's that it wrote again word for word.

    One that filters on a value which the data lacks, where the answer's does not, is no reading but a slip.
    """

    def is_misspelt(position: int) -> bool:
        return any(finding.kind == "unknown_value" for finding in steps[position].warnings)

    rewritten = [position for position in opinion["basis"] if steps[position].args in opinion["replies"]]
    return [
        position
        for position, step in enumerate(steps)
        if position in rewritten or (position >= opinion["first_step"] and step.second_opinion and step.status == "ok")
        if position in basis or not (step.truncated and all(steps[own].truncated for own in basis))
        if not is_misspelt(position) or any(map(is_misspelt, basis))
    ]


def _user_said(state: State, opinion: Opinion, kind: str) -> bool:
    return any(note["kind"] == kind for note in state["notes"][opinion["first_note"] :])
