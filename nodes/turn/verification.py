"""A draft held against all that its writer was given: the turn's steps, the earlier turns, and the schema."""

import contextlib
from dataclasses import replace

from iquery.checks import check_answer, unresolved_warnings
from iquery.checks.figures import CheckedAnswer
from iquery.errors import ModelError
from iquery.models.model import BUILTIN
from iquery.nodes.llm.request import schema_shown
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.opinions import opinion_findings, without_opinions
from iquery.nodes.turn.record import whole_steps
from iquery.nodes.turn.steps import load_step
from iquery.records import Json, Step, Turn

_TURNS_CITED = 20


def verified(draft: str, state: State, run: Run, *, with_claims: bool = True) -> CheckedAnswer:
    """A second opinion's result counts only where the writer was shown it, and its own steps do not suffice."""
    steps = whole_steps(state, run.folder)
    result = _verified(draft, without_opinions(steps), state, run, with_claims)
    shown = [entry["step"] for entry in state["transcript"] if "step" in entry and steps[entry["step"]].second_opinion]
    if shown and result.unsupported:
        result = _verified(draft, without_opinions(steps, but=shown), state, run, with_claims)
    return replace(result, warnings=[*result.warnings, *opinion_findings(state, run, result.figures)])


def _verified(draft: str, steps: list[Step], state: State, run: Run, with_claims: bool) -> CheckedAnswer:
    users_words = [note["text"] for note in state["notes"] if note["kind"] in ("feedback", "reply")]
    question = "\n".join([state["turn"]["question"], *users_words])
    reference = f"{documentation(state, run)}\n{_schema(state, run)}"
    records, language = _earlier_records(state, run), state["modes"].get("language")

    def checked(turns: list[Turn]) -> CheckedAnswer:
        earlier = [*_supplied_turns(state, records), *turns]
        return check_answer(
            draft,
            steps,
            question=question,
            reference=reference,
            earlier=earlier,
            language=language,
            with_claims=with_claims,
        )

    turns = [Turn.from_dict({**record, "steps": []}) for record in records]
    result = checked(turns)
    # Most answers rest on their own steps alone, so earlier results are read from disk only for the others.
    if records and (result.warnings or any(figure.origin in ("earlier", "dictionary") for figure in result.figures)):
        results = ([load_step(step, run.folder) for step in record["steps"]] for record in records)
        result = checked([replace(turn, steps=its) for turn, its in zip(turns, results, strict=True)])
    return replace(result, warnings=[*unresolved_warnings(steps, result.figures), *result.warnings])


def findings_of(checked: CheckedAnswer) -> Update:
    return {
        "figures": [figure.to_dict() for figure in checked.figures],
        "claims": [claim.to_dict() for claim in checked.claims],
        "warnings": [warning.to_dict() for warning in checked.warnings],
    }


def documentation(state: State, run: Run) -> str:
    dictionary = run.services.for_source(state["source"]).dataset.primary.dictionary.text
    return f"{dictionary}\n{run.services.documents_of(run.thread_id)}"


def _schema(state: State, run: Run) -> str:
    """As the model was shown it: an answer may quote a row count or a range."""
    if state["model"] != BUILTIN:
        with contextlib.suppress(ModelError):  # A process with no endpoint may still edit the answer.
            return schema_shown(state, run, run.services.model_named(state["model"], state["source"])).text
    return ""


def _earlier_records(state: State, run: Run) -> list[Json]:
    if (recorder := run.services.recorder) and state["turn"]["parent"]:
        return recorder.records(run.thread_id, state["turn"]["parent"], most=_TURNS_CITED)
    return [turn[-1]["record"] for turn in state["memory"][-_TURNS_CITED:] if "record" in turn[-1]]


def _supplied_turns(state: State, records: list[Json]) -> list[Turn]:
    """A conversation that the caller brought has no steps to check against, and counts as the caller's word."""
    supplied = [turn for turn in state["memory"] if not any({"unsupported", "step"} & entry.keys() for entry in turn)]
    own = tuple(record["answer"] for record in records if record["answer"])  # A parent graph hands these back too.
    unchecked = (turn for turn in supplied if not any(entry["text"].startswith(own) for entry in turn[1:]))
    return [Turn("", "answered", question="\n".join(entry["text"] for entry in turn)) for turn in unchecked]
