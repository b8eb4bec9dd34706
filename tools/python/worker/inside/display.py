"""Values as text and tables."""

import dataclasses
import io
import sys
import types
from collections.abc import Mapping
from typing import Any

from iquery.text import one_line, shorten
from iquery.tools.python.worker.inside.libraries import PROVIDED
from iquery.values import plain

_MOST_CELLS = 200_000
_MOST_TABLE_TEXT = 4_000_000
_LONGEST_VALUE = 100_000
_COLUMNS_NAMED = 40


def text(value: Any) -> str:
    if value is None:
        return ""
    shown = value if isinstance(value, str) and "\n" in value else repr(value)  # Such as a table's to_string().
    if len(shown) > _LONGEST_VALUE:
        return f"{shown[: _LONGEST_VALUE // 2]} … {shown[-_LONGEST_VALUE // 2 :]}"
    return shown


def show(*values: Any, **options: Any) -> None:
    """A notebook's `display`."""
    for value in values:
        print(text(value))


def table(value: Any, max_rows: int) -> dict[str, Any] | None:
    """The first rows of a DataFrame or Series."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(value, pandas.DataFrame | pandas.Series):
        return None
    from iquery.frames import as_frame, named_columns

    frame = as_frame(value.head(max_rows))
    named = named_columns(frame.head(max(1, _MOST_CELLS // max(1, frame.shape[1]))))
    labels, columns = [label for label, _ in named], [column for _, column in named]
    rows, size = [], 0
    for row in zip(*(plain_cells(column) for column in columns), strict=True):
        size += len(str(row))
        if size > _MOST_TABLE_TEXT:
            break
        rows.append(list(row))
    return {"columns": labels, "rows": rows, "row_count": len(value)}


def plain_cells(column: Any) -> list[Any]:
    pandas = sys.modules["pandas"]
    values = [None if missing else value for value, missing in zip(column.tolist(), column.isna(), strict=True)]
    if pandas.api.types.is_datetime64_dtype(column) and all(not each or each == each.normalize() for each in values):
        values = [value and value.date() for value in values]
    return [plain_data(value) for value in values]


def plain_data(value: Any) -> Any:
    """`plain`, for values that may be or hold numpy's, dataclasses or pydantic's models."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = dataclasses.asdict(value)
    elif hasattr(type(value), "model_dump"):
        value = value.model_dump()
    elif type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        value = str(value) if value.dtype.kind in "mM" else value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain_data(item) for key, item in value.items()}
    return [plain_data(item) for item in value] if isinstance(value, list | tuple | set) else plain(value)


def column_types(frame: Any) -> list[str]:
    """Such as "float64, 11 missing"."""
    missing = (int(column.isna().sum()) for _, column in frame.items())
    return [
        f"{kind}, {count} missing" if count else str(kind) for kind, count in zip(frame.dtypes, missing, strict=True)
    ]


def variables(names: dict[str, Any]) -> dict[str, str]:
    """What each variable is. Values are left out: a figure must come from a step."""
    return {
        name: shorten(one_line(_kind(value)), 1000)
        for name, value in list(names.items())
        if isinstance(name, str) and not name.startswith("_") and not _is_provided(name, value) and not is_spent(value)
    }


def is_spent(value: Any) -> bool:
    """`with open(...) as file` leaves a closed file behind, and nobody will miss it."""
    return isinstance(value, io.IOBase) and value.closed


def _is_provided(name: str, value: Any) -> bool:
    return name in PROVIDED and value is sys.modules.get(PROVIDED[name])


def _kind(value: Any) -> str:
    pandas, numpy = sys.modules.get("pandas"), sys.modules.get("numpy")
    if pandas and isinstance(value, pandas.DataFrame):
        from iquery.frames import label_text

        named = [f"{label_text(name)} {kind}" for name, kind in value.dtypes.head(_COLUMNS_NAMED).items()]
        more = ", …" if value.shape[1] > _COLUMNS_NAMED else ""
        return f"DataFrame, {len(value)} rows ({', '.join(named)}{more})"
    if pandas and isinstance(value, pandas.Series):
        return f"Series of {len(value)} {value.dtype}"
    if numpy and isinstance(value, numpy.ndarray):
        return f"array {value.shape} of {value.dtype}"
    if isinstance(value, types.ModuleType):
        return f"module {value.__name__}"
    if isinstance(value, types.FunctionType) and value.__module__ == "__main__":
        return f"function({', '.join(value.__code__.co_varnames[: value.__code__.co_argcount])})"
    if type(value) in (list, tuple, dict, set):
        return f"{type(value).__name__} of {len(value)}"
    return "class" if isinstance(value, type) else type(value).__name__
