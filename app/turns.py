"""Stored turns as the Python API returns them."""

from pathlib import Path

from iquery.nodes.turn.steps import load_step
from iquery.records import Json, Turn


class DisplayedTurn(Turn):
    """A turn that Jupyter can show."""

    def _repr_html_(self) -> str:
        from iquery.app.reports.html import turn_html

        return turn_html(self)


def whole_turn(stored: Json, folder: Path) -> Turn:
    turn = DisplayedTurn.from_dict({**stored, "steps": []})
    turn.steps = [load_step(step, folder) for step in stored["steps"]]
    return turn
