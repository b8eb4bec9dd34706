"""Steps as state keeps them: a large result lies in the thread's folder, and state holds its first rows."""

import gzip
import hashlib
import json
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from iquery.events import Event, emit
from iquery.models.storable import is_storable
from iquery.paths import replacing
from iquery.records import Json, Step
from iquery.text import shorten

_INLINE_BYTES = 2000
_PREVIEW_ROWS = 5


def store_step(step: Step, folder: Path) -> Json:
    rows = json.dumps(step.rows, ensure_ascii=False).encode(errors="replace")
    if len(rows) <= _INLINE_BYTES and is_storable(step.rows):
        return step.to_dict()
    name = f"results/{hashlib.sha256(rows).hexdigest()[:32]}.json.gz"  # By content, since two branches share step ids.
    with replacing(folder / name) as draft:
        draft.write_bytes(gzip.compress(rows, compresslevel=3))
    preview = [[_preview(value) for value in row] for row in step.rows[:_PREVIEW_ROWS]]
    return {**step.to_dict(), "rows": preview, "rows_file": name}


def load_step(stored: Json, folder: Path) -> Step:
    step = Step.from_dict(stored)
    step.files = [_rebased(Path(path), folder) for path in step.files]
    if name := stored.get("rows_file"):
        try:
            step.rows = json.loads(gzip.decompress((folder / name).read_bytes()))
        except (OSError, EOFError, zlib.error):  # The file is on another machine, or a power cut has damaged it.
            step.truncated = True
    return step


def announce(kind: Literal["step_started", "step_finished"], step: Step, plan: Sequence[str]) -> None:
    heading = f"Step {step.plan_step} of {len(plan)}: {plan[step.plan_step - 1]}" if step.plan_step else ""
    emit(Event(kind, "Second opinion" if step.second_opinion else heading, step=step))


def _rebased(file: Path, folder: Path) -> str:
    """A file of the thread, where it lies now: `IQUERY_HOME` may have moved."""
    old = next((parent for parent in file.parents if parent.parts[-2:] == folder.parts[-2:]), None)
    return str(folder / file.relative_to(old) if old else file)


def _preview(value: object) -> object:
    small = not isinstance(value, str | list | dict) and is_storable(value)
    return value if small else shorten(str(value), 80)
