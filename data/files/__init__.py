"""CSV, Excel, Parquet and JSON files, loaded into one cached DuckDB database.

The readers are not imported until a file really has to be read.
"""

from iquery.data.files.cache import LoadedFiles, forget_files, load_files
from iquery.data.files.inputs import is_data_file
from iquery.data.files.questions import AmbiguousFile, FileQuestion, FileReading

__all__ = ["AmbiguousFile", "FileQuestion", "FileReading", "LoadedFiles", "forget_files", "is_data_file", "load_files"]
