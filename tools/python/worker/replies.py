"""What a worker may say. The code can write to the worker's pipe, so anything else is a broken worker."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from iquery.records import Merge
from iquery.values import plain


def _encodable(value: Any) -> Any:
    """A lone surrogate is valid JSON, but can be neither stored nor printed."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, list):
        return [_encodable(item) for item in value]
    if isinstance(value, dict):
        return {_encodable(key): _encodable(item) for key, item in value.items()}
    return plain(value)


def parse(message: Any) -> "WorkerReply":
    return WorkerReply.model_validate(_encodable(message))


FileName = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]
Line = Annotated[str, AfterValidator(lambda text: text[:4000])]


class VariableGroup(BaseModel):
    names: list[Line]
    blobs: list[FileName]


class ResultTable(BaseModel):
    columns: list[Line]
    rows: list[list[Any]]
    row_count: int = Field(ge=0, lt=2**63)


class DrawnFigure(BaseModel):
    caption: Line
    picture: FileName | None = None  # In the outbox.
    written: Line = ""  # Or the name under which the code saved it.


class WorkerReply(BaseModel):
    pid: int = 0
    problem: Line | None = None
    error: Line | None = None
    out_of_memory: bool = False
    value: str = ""
    table: ResultTable | None = None
    frame: FileName | None = None  # In the outbox: the whole of `table`, or a variable.
    types: list[Line] = []
    notes: list[Line] = []
    merges: list[Merge] = Field(default=[], max_length=100)
    figures: list[DrawnFigure] = Field(default=[], max_length=100)
    groups: list[VariableGroup] | None = None
    unkept: dict[Line, Line] = {}
    variables: dict[Line, Line] = {}
    uncompiled: list[Line] = []
