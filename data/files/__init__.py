"""CSV, Excel, Parquet and JSON Lines files, loaded into one cached DuckDB database.

Only `inputs` and `cache` are imported until a file really has to be read.
"""

from iquery.data.files.cache import LoadedFiles, load_files
from iquery.data.files.inputs import is_data_file

__all__ = ["LoadedFiles", "is_data_file", "load_files"]
