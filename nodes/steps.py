"""Steps as state keeps them: a large result lies in the thread's folder, and state holds its first rows."""

import gzip
import json
from pathlib import Path

from iquery.paths import replacing
from iquery.records import Json, Step
from iquery.text import shorten

_INLINE_BYTES = 2000
_PREVIEW_ROWS = 5


def stow(step: Step, folder: Path) -> Json:
    rows = json.dumps(step.rows, ensure_ascii=False).encode(errors="replace")
    if len(rows) <= _INLINE_BYTES and _fits_a_checkpoint(step.rows):
        return step.to_dict()
    name = f"results/{step.id}.json.gz"
    with replacing(folder / name) as draft:
        draft.write_bytes(gzip.compress(rows, compresslevel=3))
    preview = [[_preview(value) for value in row] for row in step.rows[:_PREVIEW_ROWS]]
    return {**step.to_dict(), "rows": preview, "rows_file": name}


def unstow(stored: Json, folder: Path) -> Step:
    step = Step.from_dict(stored)
    if name := stored.get("rows_file"):
        try:
            step.rows = json.loads(gzip.decompress((folder / name).read_bytes()))
        except FileNotFoundError:  # The thread came from a machine that does not share this folder.
            step.truncated = True
    return step


def _fits_a_checkpoint(value: object) -> bool:
    """Checkpoints are MessagePack, whose integers end at 64 bits."""
    if isinstance(value, list | dict):
        return all(map(_fits_a_checkpoint, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, int) or -(2**63) <= value < 2**64


def _preview(value: object) -> object:
    small = not isinstance(value, str | list | dict) and _fits_a_checkpoint(value)
    return value if small else shorten(str(value), 80)
