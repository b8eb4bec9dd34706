"""In developer mode, pause after a model call has failed."""

from iquery.nodes.pauses.pause import decided, wait_for_decision
from iquery.nodes.runtime import Run
from iquery.nodes.state import ModelChoice, State, Update


def recover(state: State, run: Run) -> Update:
    decision = wait_for_decision(state)
    update = decided(state, decision)
    if decision.type == "switch":
        option = run.context.model or run.services.model_option or state["model_choice"]["option"]
        choice = ModelChoice(option=option, setting=run.settings.model, switched=True)
        update |= {"model": decision.text, "model_choice": choice, "token_cap": None}
    return update
