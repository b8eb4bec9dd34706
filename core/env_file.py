"""The working folder's `.env`. It may be a stranger's, so what could leak data or run code waits for `iquery trust`."""

import hashlib
import io
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from dotenv import dotenv_values

from iquery.errors import SetupError
from iquery.secrets import MASK

# Any setting that is not named here, or weighed in `_is_harmless`, needs trust.
_HARMLESS = {
    *("api_key", "base_url", "anthropic_api_key", "anthropic_base_url"),  # Settings pairs each key with its endpoint.
    *("db_password", "hide", "timeout", "max_rows", "schema_chars"),
    *("encoding", "date_order", "decimal", "file_choices", "max_file_mb", "duckdb_memory_mb"),
    *("context_tokens", "model_timeout", "model_retries", "stream", "markdown", "step_by_step", "small_model"),
    *("max_steps", "max_retries", "turn_tokens", "memory_turns"),
    *("max_extract_mb", "worker_idle", "max_workers"),
}
_OFF = ("0", "off", "f", "false", "n", "no")
_LOADS_CODE = ("huggingface:", "litellm:")
_PASSWORD_VARIABLES = ("IQUERY_DB_PASSWORD", "PGPASSWORD", "MYSQL_PWD")
_THIS_MACHINE = r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?"
_FILE_URL = re.compile(r"(?:sqlite|duckdb):///(?!file:)([^?%]+)")
_SERVER_URL = re.compile(  # Other options can name a driver to load, a file to read or a statement to run.
    r"[\w+]+://(?:(?P<user>[\w.%-]+)(?::(?P<password>[^?]*))?@)?(?P<host>[\w.:\[\]-]+)(?:/[\w.%/-]*)?"
    r"(?:\?(?:(?:charset|sslmode|connect_timeout)=[\w-]+&?)+)?"
)


@dataclass(frozen=True)
class EnvFile:
    path: Path
    text: str

    @classmethod
    def find(cls) -> Self | None:
        path = Path(".env")
        if not (path.is_file() or path.is_fifo()):
            return None
        try:
            return cls(path.absolute(), path.read_text(encoding="utf-8-sig"))
        except UnicodeError:
            raise SetupError("The file .env is not UTF-8 text. Save it as UTF-8.") from None

    def variables(self, *, expanded: bool = True) -> dict[str, str]:
        given = dotenv_values(stream=io.StringIO(self.text), interpolate=expanded)
        return {name.upper(): value for name, value in given.items() if value}

    def borrowed(self) -> set[str]:
        """The variables whose `${NAME}` may have put one of the shell's secrets into an address or a key."""
        written = self.variables(expanded=False)
        if not any(name in os.environ for name in re.findall(r"\$\{([^}:]*)", "}".join(written.values()))):
            return set()
        return {name for name, value in written.items() if "${" in value}

    def is_trusted(self, home: Path) -> bool:
        mark = self._mark(home)
        return mark.is_file() and mark.read_text(encoding="ascii", errors="replace") == _digest(self.text)

    def trust(self, home: Path) -> None:
        """Holds for this text in this folder. `home` must not come from the file itself."""
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._mark(home).parent.mkdir(mode=0o700, exist_ok=True)
        self._mark(home).write_text(_digest(self.text), encoding="ascii")

    def distrust(self, home: Path) -> None:
        self._mark(home).unlink(missing_ok=True)

    def _mark(self, home: Path) -> Path:
        return home / "trusted" / _digest(str(self.path))


def needing_trust(values: dict[str, str]) -> set[str]:
    """Of the settings that a file would put into effect, by field name."""
    return {name for name in values if not _is_harmless(name, values)}


def remote_endpoints(values: dict[str, str]) -> list[str]:
    urls = [value.strip() for name, value in values.items() if name.endswith("base_url")]
    return [url for url in urls if not re.match(rf"https?://{_THIS_MACHINE}(/|$)", url)]


def _is_harmless(name: str, values: dict[str, str]) -> bool:
    """A file that names a remote endpoint may send it only what the file's author could read already."""
    value, remote = values[name].strip(), bool(remote_endpoints(values))
    match name:
        case "sample_values" | "allow_unconfined":
            return value.lower() in _OFF
        case "model" | "second_model":
            return not value.lower().startswith(_LOADS_CODE)
        case "dictionary":
            return not remote or all(map(_is_in_the_folder, value.split(os.pathsep)))
        case "db" if "://" not in value or _FILE_URL.fullmatch(value):
            return not remote or _is_in_the_folder(_FILE_URL.sub(r"\1", value))
        case "db":
            return _is_harmless_server(value, "db_password" in values, remote)
    return name in _HARMLESS


def _is_harmless_server(url: str, has_password: bool, remote: bool) -> bool:
    """Without a password of its own, it would be opened with the user's, or with their rights on this machine."""
    if not (found := _SERVER_URL.fullmatch(url)) or url.lower().startswith(("sqlite", "duckdb")):
        return False
    if found["user"] and (has_password or unquote(found["password"] or MASK) != MASK):
        return True
    lent = any(os.environ.get(variable) for variable in _PASSWORD_VARIABLES)
    return not (remote or lent) and bool(re.fullmatch(_THIS_MACHINE, found["host"]))


def _is_in_the_folder(name: str) -> bool:
    path, folder = Path(os.path.expanduser(name)), Path.cwd().resolve()  # noqa: PTH111

    def inside(each: Path) -> bool:
        return Path(os.path.realpath(each)).is_relative_to(folder)

    return inside(path) and all(map(inside, path.rglob("*") if path.is_dir() else ()))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
