"""What a run writes: each outcome as it comes, so that the run can resume, and the misses for a person to read."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from iquery.app.evaluation.report import Score
from iquery.paths import replacing
from iquery.text import one_line, printable


def earlier_outcomes(results: Path) -> dict[str, Score]:
    """By key. A line that a crash left unfinished is passed over."""
    outcomes = {}
    for line in results.read_bytes().splitlines() if results.exists() else []:
        with suppress(ValueError, TypeError, AttributeError):
            outcome = Score.from_dict(json.loads(line))
            outcomes[outcome.key] = outcome
    return outcomes


def append_outcome(results: Path, outcome: Score) -> None:
    with results.open("a+b") as file:
        if file.tell():
            file.seek(-1, 2)
            file.write(b"" if file.read(1) == b"\n" else b"\n")
        file.write(json.dumps(outcome.to_dict(), ensure_ascii=False).encode(errors="replace") + b"\n")


def write_misses(path: Path, model: str, outcomes: Sequence[Score]) -> None:
    misses = [outcome for outcome in outcomes if outcome.is_miss or outcome.verdict == "gold_failed"]
    parts = [f"# Misses of {_escaped(model)}", *(["None."] if not misses else [])]
    for miss in misses:
        parts += [f"## {_escaped(miss.id)}: {miss.verdict.replace('_', ' ')}", _escaped(miss.question)]
        parts += [f"Why: {_escaped(miss.reason)}"] if miss.reason else []
        parts += _query("Gold", miss.gold_sql, miss.gold_rows) + _query("Model", miss.sql, miss.rows)
        parts += ["Answer:", _fenced(miss.answer, "text")] if miss.answer else []
    with replacing(path) as draft:
        draft.write_text("\n\n".join(parts) + "\n", encoding="utf-8", errors="replace")


def _query(whose: str, sql: str | None, rows: Sequence[Sequence[Any]]) -> list[str]:
    shown = "".join(f"\n-- {json.dumps(row, ensure_ascii=False)}" for row in rows)
    return [f"{whose}:", _fenced(sql + shown, "sql")] if sql else []


def _fenced(text: str, language: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{printable(text)}\n{fence}"


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>&]|^[#+-])", r"\\\1", printable(one_line(text)))
