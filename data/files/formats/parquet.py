"""Parquet files carry their own types, so they are copied as they are."""

import duckdb

from iquery.data.files.grid import check_width
from iquery.data.files.inputs import DataFile, UnreadableFile, check_size
from iquery.data.files.names import path_literal
from iquery.data.files.staging import Staging
from iquery.text import one_line, shorten


def copy_parquet(staging: Staging, file: DataFile, target: str) -> None:
    paths = f"[{', '.join(map(path_literal, file.members))}]"
    # Folders named year=2024 become columns only where they lie inside the table's own folder.
    partitioned = any(part.parent != file.path for part in file.parts)
    source = f"read_parquet({paths}, union_by_name = true, hive_partitioning = {partitioned})"
    try:
        # A byte for each value at least: a run of a billion equal values takes up almost nothing in the file.
        unpacked = "coalesce(sum(greatest(total_uncompressed_size, num_values)), 0)"
        [(size,)] = staging.run(f"SELECT {unpacked} FROM parquet_metadata({paths})")
        check_size(file.label, size, staging.settings, unpacked=True)
        width = len(staging.run(f"DESCRIBE FROM {source}"))
        check_width(file.label, width)
        staging.reserve_memory(width)
        staging.run(f"CREATE TABLE {target} AS FROM {source}")
    except duckdb.OutOfMemoryException:
        raise
    except duckdb.Error as error:
        problem = shorten(one_line(str(error).split("\n")[0]), 200)
        raise UnreadableFile(f"{file.label} can't be read as Parquet ({problem}). Export it again.") from None
