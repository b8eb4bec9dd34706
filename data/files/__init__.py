"""CSV, Excel, Parquet and JSON Lines files, loaded into one cached DuckDB database."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from iquery.paths import replacing
from iquery.settings import Settings

_SUFFIXES = {".csv", ".tsv", ".parquet", ".jsonl"}


@dataclass(frozen=True)
class LoadedFiles:
    database: Path
    notes: list[str]


def is_data_file(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in _SUFFIXES


def load_files(paths: Sequence[Path], settings: Settings, progress: Callable[..., None]) -> LoadedFiles:
    import duckdb

    files = [f for p in paths for f in (sorted(p.iterdir()) if p.is_dir() else [p]) if f.suffix.lower() in _SUFFIXES]
    state = [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in files]
    database = settings.home / "cache" / "files" / f"f{hashlib.sha256(repr(state).encode()).hexdigest()[:16]}.duckdb"
    if not database.exists():
        with replacing(database) as draft, duckdb.connect(draft) as connection:
            for file in files:
                name = re.sub(r"\W+", "_", file.stem)
                reader = {".parquet": "read_parquet(?)", ".jsonl": "read_json(?)"}.get(
                    file.suffix.lower(),
                    "read_csv(?, sample_size=-1, nullstr=['', ' '], auto_type_candidates=['BIGINT', 'DOUBLE', 'DATE'])",
                )
                connection.execute(f'CREATE TABLE "{name}" AS FROM {reader}', [str(file)])
    return LoadedFiles(database, [])
