"""One model call, as an update. Every node that calls the model does so through here."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace

from iquery.errors import ContextTooLong, ModelError
from iquery.events import report_progress, without_tokens
from iquery.models.model import BUILTIN, Model, default_model_name
from iquery.models.replies import Reply
from iquery.models.tokens import count_tokens, request_tokens
from iquery.nodes.llm.dispatch import dispatch
from iquery.nodes.llm.request import ModelRequest, builtin_request, fitted_request
from iquery.nodes.llm.small_models import drafted_query, may_ask_for_query
from iquery.nodes.llm.unrun import code_in_text
from iquery.nodes.pauses.pause import pause
from iquery.nodes.runtime import Run
from iquery.nodes.state import ModelChoice, ModelNode, Modes, State, Update
from iquery.nodes.turn.plans import plan_in_text
from iquery.nodes.turn.record import failure, noted, spent
from iquery.nodes.turn.transcript import model_entry
from iquery.prompts import prompt
from iquery.records import Json

RequestMaker = Callable[[State, Run, Model, Sequence[Json], str], ModelRequest]
_SHRINK_TO = 0.6


def call_model(state: State, run: Run, node: ModelNode, *, stage: str | None = None) -> Update:
    """What the caller has added to the transcript stays only if the call succeeds. A debugging `stage` has no tools."""
    update = before_call(state, run, node)
    state = state | update
    planning, words_only = node == "decompose", stage or state["verdict"] == "spent"
    toolbox = run.services.for_source(state["source"]).toolbox
    tools = [] if words_only else toolbox.schemas(state["turn"]["question"], planning=planning)
    report_progress(stage or ("Planning" if planning else "Thinking"))
    try:
        with without_tokens() if "awaits_workings" in state["transcript"][-1] else nullcontext():
            reply, cost = ask_model(state, run, tools, prompt("decompose") if planning else "")
    except ModelError as error:
        return update | model_failure(state, error, node)
    update |= cost

    if stage:
        said = reply.text or reply.reasoning or "(The model said nothing.)"
        notes = noted(state, ("debug", f"{stage}: {said}"))
        return update | {"transcript": [*state["transcript"], model_entry(said)], "notes": notes}
    if words_only:
        return update | dispatch(state, run, replace(reply, text="", calls=[], original=None) if reply.calls else reply)
    reply = plan_in_text(reply) if planning else reply
    if state["model"] != BUILTIN and (as_call := code_in_text(reply, state)) is not reply:
        state, reply = state | {"notes": noted(state, ("draft", reply.text))}, as_call
    if node == "reason" and (drafted := drafted_query(reply)) is not None and may_ask_for_query(state, run):
        return update | {"notes": state["notes"], "wants_query": True, "drafted_query": drafted}
    return update | dispatch(state, run, reply, planning=planning)


def before_call(state: State, run: Run, node: ModelNode) -> Update:
    modes = with_added_gates(state["modes"], run)
    return chosen_model(state, run) | {"caller": node, "decision": None, "modes": modes}


def model_failure(state: State, error: ModelError, node: ModelNode) -> Update:
    return pause("model_failure", str(error)) if state["modes"]["developer"] else failure(str(error), retry_at=node)


def chosen_model(state: State, run: Run, *, new_turn: bool = False) -> Update:
    """A turn keeps its model, and a thread keeps one that the user switched to, until another is asked for."""
    option, setting = run.context.model or run.services.model_option, run.settings.model
    if (last := state.get("model_choice")) and (last["switched"] or not new_turn):
        asked_anew = option != last["option"] if option else setting not in (None, last["setting"])
        if not asked_anew:
            return {}
    name = option or default_model_name(run.settings)
    cap = state.get("token_cap") if name == state.get("model") else None
    return {
        "model": name,
        "model_choice": ModelChoice(option=option, setting=setting, switched=False),
        "token_cap": cap,
    }


def with_added_gates(modes: Modes, run: Run) -> Modes:
    """A resumed turn keeps its modes. It may gain a gate, and never loses one."""
    developer, confirm = bool(run.context.developer), bool(run.context.confirm)
    modes = {**modes, "careful": modes.get("careful", False) or bool(run.context.careful)}
    return {**modes, "developer": modes["developer"] or developer, "confirm": modes["confirm"] or confirm}


def ask_model(
    state: State, run: Run, tools: Sequence[Json], extra: str, request_of: RequestMaker = fitted_request
) -> tuple[Reply, Update]:
    started = time.perf_counter()
    model = run.services.model_named(state["model"], state["source"])
    if model.name == BUILTIN:
        reply = model.reply(builtin_request(state, run), tools)
        return reply, {"usage": spent(state, time.perf_counter() - started, model_calls=1)}

    learnt: Update = {}
    request = request_of(state, run, model, tools, extra)
    _hold_to_turn_cap(state, model, request, tools)
    must_call = bool(tools) and state["transcript"][-1].get("must_call", False)
    try:
        reply = model.reply(request.messages, tools, originals=request.originals, must_call=must_call)
    except ContextTooLong as error:
        learnt = {"token_cap": error.limit or int(request_tokens(request.messages, tools) * _SHRINK_TO)}
        request = request_of(state | learnt, run, model, tools, extra)
        reply = model.reply(request.messages, tools, originals=request.originals, must_call=must_call)
    counted = reply.tokens or (
        request_tokens(request.messages, tools),
        count_tokens(f"{reply.text}{reply.calls or ''}"),
    )
    usage = spent(
        state, time.perf_counter() - started, model_calls=1, input_tokens=counted[0], output_tokens=counted[1]
    )
    return reply, learnt | {"usage": {**usage, "estimated": usage["estimated"] or not reply.tokens}}


def _hold_to_turn_cap(state: State, model: Model, request: ModelRequest, tools: Sequence[Json]) -> None:
    used = state["usage"]["input_tokens"] + state["usage"]["output_tokens"]
    if (cap := model.settings.turn_tokens) and used + (needed := request_tokens(request.messages, tools)) > cap:
        raise ModelError(
            f"This turn has spent {used:,} tokens, and the next request needs about {needed:,} more, past its cap of "
            f"{cap:,}. Raise IQUERY_TURN_TOKENS and resume, or ask a narrower question."
        )
