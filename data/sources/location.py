"""Where a source is, in a form that a thread can store without a secret and open again later."""

import os
import re
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias
from weakref import WeakKeyDictionary

from iquery.data.sources.address import Address, is_url
from iquery.errors import SetupError
from iquery.secrets import MASK, keep_secret
from iquery.settings import Settings

if TYPE_CHECKING:
    import pandas as pd
    import sqlalchemy
    from langchain_community.utilities import SQLDatabase

    Frames: TypeAlias = pd.DataFrame | Mapping[str, pd.DataFrame]
    Database: TypeAlias = str | os.PathLike[str] | sqlalchemy.Engine | SQLDatabase | Frames
else:
    Database = Any

_PASSWORD_VARIABLES = {"mysql": "MYSQL_PWD", "postgresql": "PGPASSWORD"}
_HOLDS_A_PASSWORD = re.compile(r"\w\w:.*@|\b(password|pwd)=", re.I)  # A mistyped URL must not be shown as a path.
_memory_ids: "WeakKeyDictionary[sqlalchemy.Engine, str]" = WeakKeyDictionary()


def as_list(db: Database | Sequence[Database]) -> list[Database]:
    return list(db) if isinstance(db, Sequence) and not isinstance(db, str) else [db]


def with_frames_stored(db: Sequence[Any], home: Callable[[], Path]) -> list[Database]:
    """Any DataFrames, bare or in dicts, give way to the one file that holds their copies."""
    frames = [item for item in db if _is_frames(item)]
    if not frames:
        return list(db)
    from iquery.data.sources.frames import store_frames

    return [store_frames(frames, home()), *(item for item in db if not _is_frames(item))]


def _is_frames(given: Any) -> bool:
    if isinstance(given, str | os.PathLike | list | tuple | None):  # These need not wait for pandas to load.
        return False
    import pandas as pd

    return isinstance(given, Mapping | pd.DataFrame | pd.Series)


def engine_of(db: Database) -> "sqlalchemy.Engine | None":
    """The user's own Engine, given bare or inside a SQLDatabase; None for a URL or a path."""
    if isinstance(db, str | os.PathLike):
        return None
    engine: Any = getattr(db, "_engine", db)
    if not hasattr(engine, "raw_connection") or hasattr(engine, "sync_engine"):
        raise SetupError(
            f"A {type(db).__name__} cannot be a source. Give a URL, a path, a DataFrame, a SQLAlchemy Engine "
            "or a SQLDatabase."
        )
    return engine  # type: ignore[no-any-return]


def locate(db: Database) -> Path | Address:
    """A file or folder, or else a server."""
    engine = engine_of(db)
    text = engine.url.render_as_string(hide_password=False) if engine else str(db)
    if isinstance(db, os.PathLike):
        text = os.fspath(db)
    if not text.strip():
        raise SetupError("The source is empty. Give --db a database URL, or the path of a file or folder.")
    if not is_url(text.strip()):
        path = Path(text).expanduser().resolve()
        if _HOLDS_A_PASSWORD.search(text) and not os.path.exists(path):  # noqa: PTH110 (Path.exists can raise)
            raise SetupError("The database URL is not valid. Write it as mysql://user:password@host:port/database")
        return path
    address = Address.parse(text)
    if address.family not in ("sqlite", "duckdb"):
        return address
    name, options = address.database.removeprefix("file:"), dict(address.options)
    if name and not name.startswith(":memory:") and options.get("mode") != "memory":
        return Path(address.host, name).expanduser().resolve()
    if engine:
        return Address(address.family, options=(("memory", _memory_ids.setdefault(engine, uuid.uuid4().hex)),))
    return address


def source_id(db: Database) -> str:
    """Equal for two spellings of one source."""
    found = locate(db)
    return str(found) if isinstance(found, Path) else found.source_id


def files_id(paths: Iterable[str | Path]) -> str:
    """The same for data files, which together are one source."""
    return "\n".join(sorted(map(str, paths)))


def references(db: Database | Sequence[Database]) -> list[str]:
    """What a thread stores: absolute paths, and URLs with every secret masked."""
    return [str(found) if isinstance(found, Path) else found.masked().url() for found in map(locate, as_list(db))]


def same_source(refs: list[str], other: list[str]) -> bool:
    """Whether both name the same source, whatever the password, the driver or the order."""
    return set(map(source_id, refs)) == set(map(source_id, other))


def with_credentials(refs: list[str], offered: Sequence[Database], settings: Settings) -> list[Database]:
    """Turn stored references back into sources that open. A secret goes only to the source that it was given for."""
    candidates = [*offered, *([settings.db] if settings.db else [])]
    return [_reopen(ref, [db for db in candidates if source_id(db) == source_id(ref)], settings) for ref in refs]


def _reopen(ref: str, candidates: list[Database], settings: Settings) -> Database:
    stored = locate(ref)
    for candidate in candidates:
        found = locate(candidate)
        if engine_of(candidate) or (isinstance(found, Address) and found.secrets and MASK not in found.secrets):
            return candidate
    if isinstance(stored, Path):
        return ref
    if "memory" in dict(stored.options):
        raise SetupError("This thread's database was in memory and is gone. Start a new thread.")
    return complete(stored, settings).url() if stored.secrets else ref


def complete(address: Address, settings: Settings) -> Address:
    """Fill in a password that is masked or left out, from IQUERY_DB_PASSWORD or the engine's usual variable."""
    variable = _PASSWORD_VARIABLES.get(address.family)
    password = settings.db_password.get_secret_value() if settings.db_password else os.environ.get(variable or "")
    if password:
        keep_secret(password)
        if MASK in address.secrets:
            address = address.with_password(password)
        elif address.user and not address.secrets:
            address = replace(address, password=password)
    if MASK in address.secrets:
        raise SetupError(
            f"The password for {address.masked().url()} is never stored. "
            f"Give the whole URL again with --db, or set IQUERY_DB_PASSWORD{f' or {variable}' if variable else ''}."
        )
    return address
