"""A file that can be read in more than one way is not guessed at: the user is asked."""

from dataclasses import asdict, dataclass
from typing import Any

from iquery.errors import SetupError
from iquery.text import Language


@dataclass(frozen=True)
class FileReading:
    """One answer to a `FileQuestion`."""

    value: str
    """What the value in question becomes."""
    label: dict[Language, str]
    choices: dict[str, Any]
    """What `IQueryAgent.choose` takes to read the file this way."""


@dataclass(frozen=True)
class FileQuestion:
    file: str
    """Its absolute path."""
    sheet: str | None
    column: str
    line: int
    value: str
    """As the file has it."""
    text: dict[Language, str]
    readings: list[FileReading]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class AmbiguousFile(SetupError):
    """The message names the option that settles it. `question` is for whoever can ask a person."""

    def __init__(self, message: str, question: FileQuestion):
        super().__init__(message)
        self.question = question

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.question)
