"""From what the user named to open sources. Each driver is imported only when it is needed."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from iquery.data.files import is_data_file
from iquery.data.sources.address import Address
from iquery.data.sources.engines.protocol import Engine
from iquery.data.sources.location import Database, as_list, complete, engine_of, files_id, locate, references, source_id
from iquery.data.sources.source import Source
from iquery.data.sources.table_filter import TableFilter
from iquery.errors import SetupError
from iquery.events import Progress, no_progress
from iquery.settings import Settings


def open_sources(
    db: Database | Sequence[Database],
    settings: Settings,
    progress: Progress = no_progress,
    filters: Mapping[str, TableFilter] | None = None,
) -> list[Source]:
    """The database first, then all the files as one source. `filters` go by `source_id`."""
    databases: list[tuple[Database, Engine]] = []
    files: list[Path] = []
    for given in {source_id(item): item for item in as_list(db)}.values():
        found = locate(given)
        if isinstance(found, Address):
            databases.append((given, _server_engine(given, found, settings)))
        elif engine := _file_engine(found, settings):
            databases.append((given, engine))
        else:
            files.append(found)
    if len(databases) > 1:
        raise SetupError(f"{len(databases)} databases were given. Give one, with any number of files beside it.")
    if not databases and not files:
        raise SetupError("No source was given. Give a database URL, or the path of a file or folder.")
    sources = [
        Source(
            engine,
            settings,
            label=_label(given),
            identity=source_id(given),
            table_filter=(filters or {}).get(source_id(given)) or TableFilter.of(given),
        )
        for given, engine in databases
    ]
    try:
        return [*sources, _files_source(files, settings, progress)] if files else sources
    except BaseException:
        for source in sources:
            source.close()
        raise


def _label(db: Database) -> str:
    found = locate(db)
    if isinstance(found, Path):
        return found.name
    return "a database in memory" if "memory" in dict(found.options) else references(db)[0]


def _file_engine(path: Path, settings: Settings) -> Engine | None:
    """Database files are known by their first bytes, since they go by many extensions. None for a data file."""
    try:
        if path.is_dir():
            return None
        if not path.is_file():
            raise SetupError(f"There is no file {path}. Check the path, or give a URL such as mysql://host/db")
        with path.open("rb") as file:
            start = file.read(16)
    except OSError as error:
        if is_data_file(path):  # The reader of files tells of it, and goes on with any others.
            return None
        raise SetupError(f"{path} cannot be read ({error.strerror}). Check the path and its permissions.") from None
    if start == b"SQLite format 3\0":
        from iquery.data.sources.engines.sqlite import SQLite

        return SQLite(path)
    if start[8:12] == b"DUCK":
        from iquery.data.sources.engines.duckdb import DuckDB

        return DuckDB(path, settings)
    if is_data_file(path):
        return None
    raise SetupError(
        f"{path} is {'not a kind of file that iQuery reads' if start else 'empty'}. "
        "Give a SQLite or DuckDB database, or a CSV, TSV, Excel, Parquet or JSON Lines file."
    )


def _server_engine(given: Database, address: Address, settings: Settings) -> Engine:
    own = engine_of(given)
    if own is None:
        if address.family in ("sqlite", "duckdb"):
            raise SetupError(f"That URL names no file. Write it as {address.family}:///path/to/file, or give the path.")
        address = complete(address, settings)
    match address.family:
        case "sqlite" if own:
            from iquery.data.sources.engines.sqlite import SQLiteInMemory

            return SQLiteInMemory(own)
        case "mysql":
            from iquery.data.sources.engines.mysql import MySQL

            return MySQL(address, own)
        case "postgresql":
            from iquery.data.sources.engines.postgres import Postgres

            return Postgres(address, own)
        case "trino":
            from iquery.data.sources.engines.trino import Trino

            return Trino(address, own)
    from iquery.data.sources.engines.generic import Generic

    return Generic(address, own)


def _files_source(paths: list[Path], settings: Settings, progress: Progress) -> Source:
    from iquery.data.sources.engines.loaded_files import DuckDBOfFiles

    label, identity = ", ".join(path.name for path in paths), files_id(paths)
    return Source(DuckDBOfFiles(paths, settings, progress), settings, name="files", label=label, identity=identity)
