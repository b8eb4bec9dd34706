"""What a tool is, and what it is given when it runs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from iquery.data.dataset import Dataset
from iquery.events import Progress, no_progress
from iquery.records import Call, Json, Step
from iquery.settings import Settings
from iquery.text import Language


@dataclass(frozen=True)
class ToolContext:
    dataset: Dataset
    settings: Settings
    folder: Path  # The thread's own. It may not exist yet.
    step_id: str  # The same when a run that was killed is taken up again, so that finished work need not be redone.
    progress: Progress = no_progress
    revision: str | None = None  # The Python workspace to work in. None stands for the newest.
    undo_point: str | None = None  # A revision that must outlast this step.
    language: Language = "en"  # The turn's.


@dataclass(frozen=True)
class Tool:
    """`run` gets arguments that fit `parameters`. It returns the step, or raises `ToolError` or `Refused`."""

    name: str
    description: str
    parameters: Json  # A JSON schema of an object.
    run: Callable[[Json, ToolContext], Step]
    repeatable: bool = True  # Whether a call that was cut short can run again with no harm.
    # For a tool that is not always worth its tokens: what to add to its description, or None not to offer it.
    offer: Callable[[str], str | None] = lambda question: ""
    compile: Callable[[Json], Call] | None = None  # The call with the query that it would run.

    @property
    def schema(self) -> Json:
        return {
            "type": "function",
            "function": {"name": self.name, "description": self.description, "parameters": self.parameters},
        }


def text_parameters(*names: str) -> Json:
    """The schema of a tool whose parameters are all required text."""
    return {"type": "object", "properties": {name: {"type": "string"} for name in names}, "required": list(names)}
