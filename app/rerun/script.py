"""What a rerun repeats: a thread's answered turns, cut down to the steps that their answers rest on."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy

from sqlglot import exp

from iquery.app.rerun.copied import copied_numbers, gives_any
from iquery.checks.figures import check_answer
from iquery.data.dataset import Dataset
from iquery.errors import ToolError, UsageError
from iquery.records import Step, Thread, Turn
from iquery.tools.python.tool import is_python, sets_variables

Position = tuple[int, int]  # A turn's number, and a step's position in it.


def script_of(thread: Thread) -> list[Turn]:
    """Copies, numbered afresh, whose figures point to their steps' new positions."""
    turns = deepcopy(thread.turns)
    for at, turn in enumerate(turns):
        if any(figure.start is None for figure in turn.figures):  # Format 1 kept no provenance.
            checked = check_answer(turn.answer or "", turn.steps, question=turn.question, earlier=turns[:at])
            turn.figures = checked.figures
    needed = _needed_steps(turns)
    script: list[Turn] = []
    moved: dict[Position, Position] = {}
    steps: list[Step] = []  # A turn that gave no answer hands its steps to the next that did.
    for turn in turns:
        for position, step in enumerate(turn.steps):
            if (turn.number, position) in needed:
                moved[turn.number, position] = len(script) + 1, len(steps)
                steps.append(step)
        if turn.status == "answered":
            _repoint(turn, moved, len(script) + 1)
            turn.number, turn.steps, steps = len(script) + 1, steps, []
            script.append(turn)
    if not script:
        raise UsageError(f"The thread {thread.id!r} has no answer to run again.")
    return script


def drop_computed_labels(script: list[Turn], dataset: Dataset) -> None:
    """Text that an aggregate gives, such as the day of the last order, changes with the data and so names no row."""
    for turn in script:
        for cell in (cell for figure in turn.figures for cell in figure.cells if cell.label):
            step = script[(cell.turn or turn.number) - 1].steps[cell.step]
            computed = _aggregated(step, dataset) if step.language == "sql" else set()
            cell.label = {column: value for column, value in cell.label.items() if column not in computed}


def _aggregated(step: Step, dataset: Dataset) -> set[str]:
    with suppress(ToolError):
        tree = dataset.catalog(step.args.get("source")).source.parse(step.code).tree
        if isinstance(tree, exp.Select) and len(tree.selects) == len(step.columns):
            return {name for name, part in zip(step.columns, tree.selects, strict=True) if part.find(exp.AggFunc)}
    return set()


def _needed_steps(turns: list[Turn]) -> set[Position]:
    answered = [turn for turn in turns if turn.status == "answered"]
    needed = {position for turn in answered for position in _cited(turn)}
    for turn in answered:
        needed |= {(turn.number, position) for position in _uncited_but_used(turn, needed)}
    steps = {(turn.number, position): step for turn in turns for position, step in enumerate(turn.steps)}
    results = {(turn.number, position): step for turn in turns for position, step in turn.results().items()}
    for position in sorted(results, reverse=True):  # Only the step that gave a number can tell whether it still holds.
        before = {at: step for at, step in results.items() if at < position}
        if position in needed and (copied := copied_numbers(steps[position], list(before.values()))):
            needed |= {at for at, step in before.items() if gives_any(step, copied)}
    last_python = max((position for position in needed if is_python(steps[position])), default=(0, 0))
    # Code may use any variable or file that earlier code made, so all of that runs too.
    return needed | {position for position, step in steps.items() if position < last_python and sets_variables(step)}


def _cited(turn: Turn) -> set[Position]:
    own = {(turn.number, position) for figure in turn.figures for position in figure.steps}
    return own | {(cell.turn or turn.number, cell.step) for figure in turn.figures for cell in figure.cells}


def _uncited_but_used(turn: Turn, cited: set[Position]) -> list[int]:
    """Words rest on steps too. A query is left out only where it was corrected, or was a look on the way."""
    ran = list(turn.results())
    has_figures = any(number == turn.number for number, _ in cited)

    def is_used(position: int) -> bool:
        step = turn.steps[position]
        if step.tool != "sql_inter" or position == ran[-1]:
            return True
        if any(warning not in turn.warnings for warning in step.warnings):
            return False
        texts = (value for row in step.rows for value in row if isinstance(value, str) and value)
        return not has_figures or any(text in (turn.answer or "") for text in texts)

    return list(filter(is_used, ran))


def _repoint(turn: Turn, moved: Mapping[Position, Position], number: int) -> None:
    for figure in turn.figures:
        figure.steps = [moved[turn.number, position][1] for position in figure.steps]
        for cell in figure.cells:
            home, cell.step = moved[cell.turn or turn.number, cell.step]
            cell.turn = None if home == number else home
