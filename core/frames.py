"""DataFrames as Arrow: how they pass between processes, since nothing is unpickled outside the Python worker."""

import json
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa

from iquery.values import plain


def as_frame(value: "pd.DataFrame | pd.Series[Any]") -> pd.DataFrame:
    return value if isinstance(value, pd.DataFrame) else value.to_frame("value" if value.name is None else value.name)


def named_columns(frame: pd.DataFrame) -> list[tuple[str, Any]]:
    """Each column with its name as text. The index comes first, unless it only numbers the rows."""
    columns: list[tuple[str, Any]] = [(label_text(name), column) for name, column in frame.items()]
    index = frame.index
    if all(name is None for name in index.names) and pd.api.types.is_integer_dtype(index):
        return columns
    unnamed = ["index", *(f"index {level + 1}" for level in range(1, index.nlevels))]
    names = [unnamed[level] if name is None else label_text(name) for level, name in enumerate(index.names)]
    return [(name, index.get_level_values(level)) for level, name in enumerate(names)] + columns


def label_text(name: Any) -> str:
    return " ".join(str(part) for part in name if part != "") if isinstance(name, tuple) else str(name)


def fit_for_arrow(values: Any) -> Any:
    """A column or an index as it is; or as text, where Arrow has no one type for its values."""
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.astype(values.dtype.subtype)
    try:
        pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return values.astype(object).map(lambda value: str(plain(value)), na_action="ignore")
    return values


def save_frame(frame: pd.DataFrame, path: Path) -> None:
    """A line of JSON with the names of both axes' levels; then an Arrow stream for each level and each column."""
    levels = [axis.get_level_values(level) for axis in frame.axes for level in range(axis.nlevels)]
    with path.open("wb") as file:
        file.write(json.dumps(plain([list(axis.names) for axis in frame.axes])).encode() + b"\n")
        for values in (*levels, *(column for _, column in frame.items())):
            _write(values, file)


def load_frame(path: Path) -> pd.DataFrame:
    with path.open("rb") as file:
        index, columns = [_read_axis(names, file) for names in json.loads(file.readline())]
        frame = pd.DataFrame({position: _read(file) for position in range(len(columns))}, pd.RangeIndex(len(index)))
    return frame.set_axis(index).set_axis(columns, axis="columns")


def _write(values: Any, file: BinaryIO) -> None:
    """Categories follow in a stream of their own: Arrow's dictionaries can't give back the bins of `pd.cut`."""
    is_coded = isinstance(values.dtype, pd.CategoricalDtype)
    name = ("ordered" if values.dtype.ordered else "unordered") if is_coded else "values"
    frame = pd.DataFrame({name: values.array.codes if is_coded else fit_for_arrow(values).array}, copy=False)
    table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with pa.ipc.new_stream(file, table.schema, options=options) as writer:
        writer.write_table(table)
    if is_coded:
        _write(values.dtype.categories, file)


def _read(file: BinaryIO) -> Any:
    table = pa.ipc.open_stream(file).read_all()
    table.validate(full=True)  # The code that ran in the worker may have written the file itself.
    name, values = next(table.to_pandas().items())
    return (
        values
        if name == "values"
        else pd.Categorical.from_codes(values, pd.Index(_read(file).array), name == "ordered")
    )


def _read_axis(names: list[Any], file: BinaryIO) -> "pd.Index[Any]":
    levels = [pd.Index(_read(file)) for _ in names]
    axis = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0]
    return axis.set_names([tuple(name) if isinstance(name, list) else name for name in names])
