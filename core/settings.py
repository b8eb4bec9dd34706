"""Every setting in one place. An argument beats the environment, which beats `.env`."""

import logging
import os
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from iquery.env_file import EnvFile, needing_trust, remote_endpoints
from iquery.errors import SetupError
from iquery.secrets import redact
from iquery.text import printable

TRUST_ADVICE = "Read it, and if you agree, run `iquery trust` in its folder."
_ENDPOINTS = {"base_url": "api_key", "anthropic_base_url": "anthropic_api_key"}


class Settings(BaseSettings):
    """Field `max_rows` is the variable `IQUERY_MAX_ROWS`, and so on. docs/settings.md explains each."""

    model_config = SettingsConfigDict(
        env_prefix="IQUERY_",
        env_ignore_empty=True,
        extra="ignore",
        validate_by_name=True,
        allow_inf_nan=False,
    )

    home: Path = Field(default_factory=lambda: user_data_path("iquery", appauthor=False))
    threads: str | None = Field(default=None, repr=False)

    # The data
    db: str | None = Field(default=None, repr=False)
    db_password: SecretStr | None = None
    dictionary: Annotated[list[Path], NoDecode] = []
    timeout: PositiveFloat = 60
    max_rows: PositiveInt = 1000
    schema_chars: PositiveInt = 12_000
    hide: Annotated[list[str], NoDecode] = []
    sample_values: bool = True
    probe_metered: bool = False
    duckdb_memory_mb: PositiveInt = 2048
    saved_queries: Path | None = None

    # Files
    encoding: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal[".", ","] | None = None
    table_names: str | None = Field(default=None, pattern=r"^\w+=[^=,]+(,\w+=[^=,]+)*$")
    file_choices: dict[str, dict[str, Any]] = {}
    max_file_mb: PositiveInt = 4096

    # The model
    model: str | None = None
    second_model: str | None = None
    small_model: bool | None = None
    base_url: str | None = Field(default=None, validation_alias="OPENAI_BASE_URL", repr=False)
    api_key: SecretStr | None = Field(default=None, validation_alias="OPENAI_API_KEY")
    anthropic_base_url: str | None = Field(default=None, validation_alias="ANTHROPIC_BASE_URL", repr=False)
    anthropic_api_key: SecretStr | None = Field(default=None, validation_alias="ANTHROPIC_API_KEY")
    context_tokens: PositiveInt | None = None
    model_timeout: PositiveFloat = 300
    model_retries: int = Field(default=3, ge=0)
    stream: bool = True
    markdown: bool = True
    step_by_step: bool | None = None

    # Budgets of one turn
    max_steps: PositiveInt = 20
    max_retries: int = Field(default=3, ge=0)
    turn_tokens: PositiveInt | None = None
    memory_turns: PositiveInt = 20

    # The Python workspace
    tools: Annotated[list[str], NoDecode] = []
    max_extract_mb: PositiveInt = 1024
    worker_memory_mb: PositiveInt = 4096
    worker_idle: PositiveFloat = 600
    max_workers: PositiveInt = 4
    allow_unconfined: bool = False

    _untrusted: tuple[str, ...] = ()

    @property
    def reading(self) -> dict[str, Any]:
        """Those that say how files are read, where they are set. A thread remembers them."""
        names = {"encoding", "date_order", "decimal", "file_choices", "table_names"}
        return self.model_dump(include=names, exclude_defaults=True)

    @property
    def untrusted(self) -> tuple[str, ...]:
        """The variables of `.env` that were left out, because the user has not trusted it."""
        return self._untrusted

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return Path(os.path.expanduser(home)).absolute()  # noqa: PTH111 (Path's own raises on an unknown user)

    @field_validator(
        "api_key", "base_url", "anthropic_api_key", "anthropic_base_url", "model", "second_model", mode="before"
    )
    @classmethod
    def _trimmed(cls, value: Any) -> Any:
        """A pasted key often ends in a line break, which no HTTP header can carry."""
        return (value.strip() or None) if isinstance(value, str) else value

    @field_validator("dictionary", mode="before")
    @classmethod
    def _split_paths(cls, value: Any) -> Any:
        return value.split(os.pathsep) if isinstance(value, str) else value

    @field_validator("hide", "tools", mode="before")
    @classmethod
    def _split_names(cls, value: Any) -> Any:
        return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value


def load_settings(*, env_file: bool = True, for_model: str | None = None, **overrides: Any) -> Settings:
    """An override that is None was not given. `api_key` and `base_url` are meant for the provider of `for_model`."""
    given = {name: value for name, value in overrides.items() if value is not None}
    if (for_model or _validated(given).model or "").startswith("anthropic:"):
        given = {f"anthropic_{name}" if name in ("api_key", "base_url") else name: given[name] for name in given}
    settings = _validated(given)
    file = EnvFile.find() if env_file else None
    from_file, untrusted = _read(file, settings) if file else ({}, ())
    if from_file:
        settings = _validated({k: v for k, v in from_file.items() if k not in settings.model_fields_set} | given)
    settings._untrusted = untrusted
    environment = {name.upper(): value for name, value in os.environ.items()}
    for url, key in _ENDPOINTS.items():
        setattr(settings, key, _key_for(url, key, given, _by_field(environment), from_file))
    return settings


def _validated(values: dict[str, Any]) -> Settings:
    try:
        return Settings(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise SetupError(f"IQUERY_{str(problem['loc'][0]).upper()} is not valid: {problem['msg']}.") from None


def _variable_of(name: str) -> str:
    return str(Settings.model_fields[name].validation_alias or f"IQUERY_{name.upper()}")


def _by_field(variables: dict[str, str]) -> dict[str, str]:
    return {name: value for name in Settings.model_fields if (value := variables.get(_variable_of(name)))}


def _read(file: EnvFile, own: Settings) -> tuple[dict[str, str], tuple[str, ...]]:
    """The file's settings, and the variables that were left out. `own` is what the user has set themselves."""
    values = _by_field(file.variables())
    if file.is_trusted(own.home):
        return values, ()
    borrowed = file.borrowed()
    in_effect = {name: value for name, value in values.items() if name not in own.model_fields_set}
    held = needing_trust(in_effect) | {name for name in values if _variable_of(name) in borrowed}
    held |= {key for url, key in _ENDPOINTS.items() if url in held and key in values}
    untrusted = tuple(sorted(map(_variable_of, held)))
    if untrusted:
        _warn(f"{file.path} is not trusted, so iQuery ignores its {', '.join(untrusted)}. {TRUST_ADVICE}")
    for url in remote_endpoints({name: in_effect[name] for name in in_effect.keys() - held}):
        _warn(f"{file.path} sends questions and results to {redact(url)}. {TRUST_ADVICE}")
    return {name: values[name] for name in values.keys() - held}, untrusted


def _key_for(url: str, key: str, *sources: dict[str, Any]) -> SecretStr | None:
    """A key goes only to the endpoint that was set with it. `sources` are the arguments, the shell and the file."""
    pairs = [(_text(source.get(url)).rstrip("/"), _text(source.get(key))) for source in sources]
    in_effect = next((address for address, _ in pairs if address), "")
    # A key that was set with no endpoint follows the user's own choice of one, and never the file's.
    users_choice = not in_effect or any(address for address, _ in pairs[:-1])
    fitting = (secret for address, secret in pairs if secret and (address == in_effect if address else users_choice))
    return next(map(SecretStr, fitting), None)


def _text(value: Any) -> str:
    return str(value.get_secret_value() if isinstance(value, SecretStr) else value or "").strip()


@cache
def _warn(message: str) -> None:
    logging.getLogger("iquery").warning(printable(message))
