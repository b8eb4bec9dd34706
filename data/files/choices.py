"""What the user says about how a file is to be read. It overrules any guess."""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError

from iquery.data.files.inputs import DataFile, find_files, is_data_file
from iquery.errors import SetupError, UsageError
from iquery.settings import Settings

SUFFIX = ".iquery.toml"
"""`sales.csv.iquery.toml` holds the choices for `sales.csv`."""

RANGE = re.compile(r"([A-Za-z]{1,3})(\d*):([A-Za-z]{1,3})(\d*)")


class _ValueChoices(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal[".", ","] | None = None


class ColumnChoices(_ValueChoices):
    type: Literal["text", "number", "date", "duration"] | None = None
    missing: list[str] = []
    fill_down: bool | None = None
    swap_day_and_month: bool | None = None


class SheetChoices(_ValueChoices):
    header_row: NonNegativeInt | Annotated[list[PositiveInt], Field(min_length=1)] | None = None
    range: str | None = Field(default=None, pattern=f"^{RANGE.pattern}$")
    keep_rows: list[PositiveInt] = []
    skip_rows: list[PositiveInt] = []
    find_totals: bool = True
    columns: dict[str, ColumnChoices] = {}


class FileChoices(SheetChoices):
    encoding: str | None = None
    separator: str | None = Field(default=None, max_length=1, pattern=r'^[^"\r\n]?$')
    sheets: dict[str, SheetChoices] = {}

    def for_sheet(self, name: str | None) -> SheetChoices:
        own = self.sheets.get(name or "")
        if own is None:
            return self
        return FileChoices(**merged(self.model_dump(exclude_unset=True), own.model_dump(exclude_unset=True)))


def merged(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """Tables are merged key by key. Any other later value replaces the earlier one."""
    both = {key for key, value in later.items() if isinstance(value, Mapping) and isinstance(earlier.get(key), Mapping)}
    return {**earlier, **later} | {key: merged(earlier[key], later[key]) for key in both}


def choices_for(file: DataFile, settings: Settings) -> dict[str, Any]:
    """Those beside the file, then those given for its name, then those given for its path."""
    beside = _path_beside(file)
    choices = _read(beside) if beside.is_file() else settings.file_choices.get(str(beside), {})
    for key in sorted(settings.file_choices, key=len):
        if _names_file(key, file):
            choices = merged(choices, settings.file_choices[key])
    return choices


def choices_beside(db: Sequence[str]) -> dict[str, dict[str, Any]]:
    """The content of each file of choices, by its path. Kept in `Settings.file_choices`, it outlasts that file."""
    beside = (_path_beside(file) for file in _files_of(db))
    return {str(path): _read(path) for path in beside if path.is_file()}


def carried_over(choices: Mapping[str, Any], old_db: Sequence[str], db: Sequence[str]) -> dict[str, Any]:
    """A thread's choices, for the files that replace its own: one for one, or those of the same name."""
    if not choices or list(old_db) == list(db):
        return dict(choices)
    carried = {}
    files = _files_of(db)
    for key, chosen in choices.items():
        old = Path(key.removesuffix(SUFFIX))
        for file in files:
            if file.path.name == old.name or (len(files) == 1 and [Path(name).name for name in old_db] == [old.name]):
                new_key = _path_beside(file) if key.endswith(SUFFIX) else file.path
                carried[str(new_key)] = chosen if file.path == old else _for_other_rows(chosen)
    return carried


def _for_other_rows(choices: Mapping[str, Any]) -> dict[str, Any]:
    """Without what counts the rows of data, since another export has more or fewer."""
    kept = {key: value for key, value in choices.items() if key not in ("keep_rows", "skip_rows")}
    if kept.get("range"):
        kept["range"] = kept["range"].rstrip("0123456789")
    if kept.get("sheets"):
        kept["sheets"] = {name: _for_other_rows(own or {}) for name, own in kept["sheets"].items()}
    return kept


def path_of(file: str | Path, db: Sequence[str]) -> str:
    """The one file among a thread's sources that has this name or path."""
    files, given = _files_of(db), Path(file).expanduser()
    found = [each for each in files if _names_file(str(given), each) or each.path.resolve() == given.resolve()]
    if len(found) != 1:
        known = ", ".join(each.label for each in files) or "none"
        raise UsageError(f"{'Several' if found else 'None'} of the data files ({known}) match {file}. Give its path.")
    return str(found[0].path)


def _files_of(db: Sequence[str]) -> list[DataFile]:
    """The data files among a thread's sources, as far as they are still there."""
    try:
        return find_files([Path(name) for name in db if "://" not in name and is_data_file(Path(name))])[0]
    except (SetupError, OSError):
        return []


def _names_file(key: str, file: DataFile) -> bool:
    parts = Path(key).parts
    return bool(parts) and file.path.parts[-len(parts) :] == parts


def checked_choices(choices: Mapping[str, Any], label: str) -> FileChoices:
    try:
        return FileChoices.model_validate(_without_none(choices))
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(str(part) for part in problem["loc"] if "constrained" not in str(part))
        reason = "there is no such choice" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise SetupError(f"The choice {key} for {label} is not valid: {reason}.") from None


def as_toml(choices: Mapping[str, Any]) -> str:
    """One choice, as a line of that file."""
    [(key, value)] = choices.items()
    name = key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else json.dumps(key, ensure_ascii=False)
    return f"{name}.{as_toml(value)}" if isinstance(value, Mapping) else f"{name} = {json.dumps(value)}"


def _without_none(choices: Mapping[str, Any]) -> dict[str, Any]:
    """None takes an earlier choice back."""
    return {k: _without_none(v) if isinstance(v, Mapping) else v for k, v in choices.items() if v is not None}


def _path_beside(file: DataFile) -> Path:
    return file.path.with_name(file.path.name + SUFFIX)


def _read(path: Path) -> dict[str, Any]:
    try:
        choices = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SetupError(f"{path} cannot be read as TOML in UTF-8 ({error}). Correct it.") from None
    checked_choices(choices, path.name.removesuffix(SUFFIX))
    return choices
