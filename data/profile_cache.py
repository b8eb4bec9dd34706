"""Measurements of a source, kept on disk until the source changes."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from iquery.paths import replacing

_FORMAT = 1


class ProfileCache:
    """One small file a subject, overwritten when it is stale. A damaged or unwritable cache only costs time."""

    def __init__(self, folder: Path, version: str) -> None:
        self._folder = folder
        self._stamp = f"{_FORMAT}:{version}"

    def fetch(self, subject: object, measure: Callable[[], Any]) -> Any:
        """What `measure` returns, which must be JSON."""
        path = self._folder / f"{hashlib.sha256(repr(subject).encode()).hexdigest()[:24]}.json"
        with suppress(OSError, ValueError, KeyError, TypeError):
            return json.loads(path.read_bytes())[self._stamp]
        value = measure()
        with suppress(OSError), replacing(path) as draft:
            draft.write_text(json.dumps({self._stamp: value}))
        return value
