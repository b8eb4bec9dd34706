"""An export never replaces what a thread reads."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from iquery.data.dictionary import is_dictionary_file
from iquery.data.files import is_data_file
from iquery.errors import UsageError
from iquery.nodes.state import SourceRef


def check_not_an_input(path: Path, sources: Sequence[SourceRef], documents: Sequence[str]) -> None:
    """Files are compared, not their names, so another spelling or a link changes nothing."""
    path = path.expanduser().absolute()
    data = [Path(ref) for source in sources for ref in source["db"]]
    dictionaries = [Path(ref) for source in sources for ref in source["dictionary"]]
    in_folders = (file for folder in data if _is_folder(folder) for file in folder.iterdir() if is_data_file(file))
    if _is_among(path, [*data, *in_folders]):
        raise UsageError(f"{path.name} is this thread's own data. Export to another name.")
    folders = list(filter(_is_folder, dictionaries))
    entries = (file for folder in folders for file in folder.rglob("*") if is_dictionary_file(file))
    would_join = is_dictionary_file(path) and any(_is_among(parent, folders) for parent in path.resolve().parents)
    if would_join or _is_among(path, [*dictionaries, *entries]):
        raise UsageError(f"{path.name} would be read as this thread's dictionary. Export to another place.")
    if _is_among(path, map(Path, documents)):
        raise UsageError(f"{path.name} is one of this thread's documents. Export to another name.")


def _is_folder(path: Path) -> bool:
    return path.is_absolute() and path.is_dir()  # A server's URL is no absolute path.


def _is_among(path: Path, others: Iterable[Path]) -> bool:
    files = (other for other in others if other.is_absolute())
    return any(path.samefile(file) if path.exists() and file.exists() else path == file for file in files)
