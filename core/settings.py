"""Every setting in one place. An argument beats the environment, which beats `.env`."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from iquery.errors import SetupError


class Settings(BaseSettings):
    """Field `max_rows` is the variable `IQUERY_MAX_ROWS`, and so on. docs/settings.md explains each."""

    model_config = SettingsConfigDict(
        env_prefix="IQUERY_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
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
    saved_queries: Path | None = None

    # Files
    encoding: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal[".", ","] | None = None
    max_file_mb: PositiveInt = 4096

    # The model
    model: str | None = None
    base_url: str | None = Field(default=None, validation_alias="OPENAI_BASE_URL", repr=False)
    api_key: SecretStr | None = Field(default=None, validation_alias="OPENAI_API_KEY")
    anthropic_base_url: str | None = Field(default=None, validation_alias="ANTHROPIC_BASE_URL", repr=False)
    anthropic_api_key: SecretStr | None = Field(default=None, validation_alias="ANTHROPIC_API_KEY")
    context_tokens: PositiveInt | None = None
    model_timeout: PositiveFloat = 120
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

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return Path(os.path.expanduser(home)).absolute()  # noqa: PTH111 (Path's own raises on an unknown user)

    @field_validator("api_key", "base_url", "anthropic_api_key", "anthropic_base_url", "model", mode="before")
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


def load_settings(**overrides: Any) -> Settings:
    """Read the settings; an override that is None was not given."""
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except UnicodeError:
        raise SetupError("The file .env is not UTF-8 text. Save it as UTF-8.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        raise SetupError(f"IQUERY_{str(problem['loc'][0]).upper()} is not valid: {problem['msg']}.") from None
