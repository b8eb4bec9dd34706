"""For a small model: one request with no tools, which writes the question's query or corrects it."""

from iquery.errors import ModelError
from iquery.events import report_progress, without_tokens
from iquery.models.replies import ProposedCall, Reply
from iquery.nodes.llm.budget import has_results
from iquery.nodes.llm.call import ask_model, before_call, model_failure
from iquery.nodes.llm.dispatch import dispatch
from iquery.nodes.llm.shown_code import first_query, normalized
from iquery.nodes.llm.small_corrections import swaps_a_value, with_stored_spellings
from iquery.nodes.llm.small_models import QUERY_TOOL, is_small, query_request
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.record import clarified_question
from iquery.nodes.turn.transcript import without_failures
from iquery.records import Step


def write_query(state: State, run: Run) -> Update:
    update = before_call(state, run, "write_query")
    state = state | update
    done: Update = {"wants_query": False, "sent_back": [*state["sent_back"], "query"]}
    if not is_small(state, run):  # The user has switched to another model.
        return update | done
    report_progress("Writing the query")
    try:
        with without_tokens():
            reply, cost = ask_model(state, run, [], "", query_request)
    except ModelError as error:
        return update | model_failure(state, error, "write_query")
    update |= cost | done

    if not (query := _query_to_run(first_query(reply), state, run)):
        if has_results(state):  # It stands with its warning. In sight of errors, the model would not get to an answer.
            update |= {"transcript": without_failures(state), "verdict": "suspect"}
        return update
    call = Reply("", [ProposedCall(QUERY_TOOL, {"sql_query": query})], reply.reasoning)
    update |= dispatch(state | update, run, call)
    update["transcript"][-1]["written_alone"] = True
    return update


def _query_to_run(written: str, state: State, run: Run) -> str | None:
    """Where the model repeats itself and there is no result yet, its draft is worth a try."""
    steps = [Step.from_dict(step) for step in state["steps"]]
    catalog = run.services.for_source(state["source"]).dataset.primary
    if swaps_a_value(written, steps, catalog, " ".join(clarified_question(state))):
        return None
    written = with_stored_spellings(written, steps, catalog)
    queries = [written] if has_results(state) else [written, state.get("drafted_query", "")]
    tried = [normalized(step.args.get("sql_query", "")) for step in steps]
    return next((query for query in queries if query and normalized(query) not in tried), None)
