"""DataFrames as a source. They are copied to a DuckDB file, so that a thread on them opens in any later process."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa
import xxhash

from iquery.data.files.names import quoted, unused_name
from iquery.errors import SetupError
from iquery.frames import as_frame, fit_for_arrow, named_columns
from iquery.paths import frames_folder, make_private, replacing


def store_frames(given: Sequence[Any], home: Path) -> Path:
    """Each of `given` is a frame, or a dict of them. The file is named by its content, so equal frames share one."""
    tables: dict[str, Any] = {}
    for item in given:
        for name, frame in (item if isinstance(item, Mapping) else {"data": item}).items():
            if not isinstance(name, str) or not name.strip() or unused_name(name, tables) != name:
                raise SetupError(f"{name!r} can't name a table. Give a dict of frames whose names differ, case aside.")
            tables[name] = _table(name, frame)
    if not tables:
        raise SetupError("The dict of frames is empty. Give one such as {'sales': df}.")
    make_private(home)
    path = frames_folder(home) / _digest(tables) / "frames.duckdb"
    if not path.exists():
        try:
            _write(tables, path)
        except (OSError, duckdb.Error) as error:
            raise SetupError(f"The frames could not be copied to {path.parent}: {error}") from error
    return path


def _table(name: str, frame: Any) -> Any:
    if not isinstance(frame, pd.DataFrame | pd.Series):
        raise SetupError(f"The table {name!r} is a {type(frame).__name__}, and must be a pandas DataFrame.")
    arrays: dict[str, Any] = {}
    for label, column in named_columns(as_frame(frame)):
        arrays[unused_name(label or "column", arrays)] = pa.array(fit_for_arrow(_for_sql(column)), from_pandas=True)
    if not arrays:
        raise SetupError(f"The frame {name!r} has no columns.")
    return pa.table(arrays)


def _for_sql(column: Any) -> Any:
    """SQL has no periods or bins, and would see the numbers that pandas keeps them as."""
    kind = column.dtype.categories.dtype if isinstance(column.dtype, pd.CategoricalDtype) else column.dtype
    if isinstance(kind, pd.PeriodDtype | pd.IntervalDtype):
        return column.astype(object).map(str, na_action="ignore")
    return column.astype("float32") if kind == "float16" else column


def _digest(tables: Mapping[str, Any]) -> str:
    digest = xxhash.xxh3_128()
    for name, table in tables.items():
        digest.update(f"{name!r}{table.schema}".encode())
        for batch in table.to_batches(100_000):
            for column in batch.columns:
                values = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
                digest.update(pa.record_batch([values], ["values"]).serialize())
    return digest.hexdigest()


def _write(tables: Mapping[str, Any], path: Path) -> None:
    with replacing(path) as draft, duckdb.connect(draft) as connection, connection.cursor() as cursor:
        for name, table in tables.items():
            cursor.register(view := unused_name("frame", tables), table)
            cursor.execute(f"CREATE TABLE {quoted(name)} AS FROM {view}")
