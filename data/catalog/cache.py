"""Measurements of a source, kept on disk until the source changes."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from iquery.data.sources.engines.common.servers import this_hour
from iquery.data.sources.location import files_id, source_id
from iquery.paths import replacing

_FORMAT = 2


class ProfileCache:
    """One small file a subject, overwritten when it is stale. A damaged or unwritable cache only costs time."""

    def __init__(self, home: Path, identity: str, version: str) -> None:
        self._folder = _folder(home, identity)
        self._stamp = f"{_FORMAT}:{version}"

    def read(self, subject: object) -> Any:
        """None where nothing whole is stored for this version."""
        with suppress(OSError):
            checksum, _, body = self._path(subject).read_bytes().partition(b"\n")
            if checksum in (self._checksum(body, expires=False), self._checksum(body, expires=True)):
                return json.loads(body)
        return None

    def write(self, subject: object, value: Any, *, expires: bool = False) -> None:
        """`expires`: at the end of the hour, if the version has not changed by then."""
        body = json.dumps(value).encode()
        with suppress(OSError), replacing(self._path(subject)) as draft:
            draft.write_bytes(self._checksum(body, expires) + b"\n" + body)

    def _checksum(self, body: bytes, expires: bool) -> bytes:
        return hashlib.sha256(f"{self._stamp}:{expires and this_hour()}".encode() + body).hexdigest().encode()

    def _path(self, subject: object) -> Path:
        return self._folder / f"{hashlib.sha256(repr(subject).encode()).hexdigest()[:24]}.json"


def forget_source(home: Path, db: Sequence[str]) -> None:
    """Remove all that was measured of a thread's stored sources. They need not exist any more."""
    ids = [source_id(reference) for reference in db]
    # The files are one source, and any one of the paths may be a database beside them.
    for identity in {*ids, files_id(ids), *(files_id(set(ids) - {database}) for database in ids)}:
        shutil.rmtree(_folder(home, identity), ignore_errors=True)


def _folder(home: Path, identity: str) -> Path:
    return home / "cache" / "profiles" / hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:16]
