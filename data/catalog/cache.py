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

    def read(self, subject: object) -> Any:
        """None where nothing is stored for this version."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            return json.loads(self._path(subject).read_bytes())[self._stamp]
        return None

    def fetch(
        self, subject: object, measure: Callable[[], Any], lasting: Callable[[Any], bool] = lambda _: True
    ) -> Any:
        """What is stored, or else what `measure` returns, which must be JSON. That is stored if it is `lasting`."""
        if (value := self.read(subject)) is None:
            value = measure()
            if lasting(value):
                with suppress(OSError), replacing(self._path(subject)) as draft:
                    draft.write_text(json.dumps({self._stamp: value}))
        return value

    def _path(self, subject: object) -> Path:
        return self._folder / f"{hashlib.sha256(repr(subject).encode()).hexdigest()[:24]}.json"
