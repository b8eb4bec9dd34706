"""Data dictionaries: Markdown as teams write it, CSV files of column descriptions, and Apache Ossie models."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from iquery.data.dictionary.entries import Dictionary, DictionaryEntry
from iquery.data.dictionary.markdown import markdown_entries
from iquery.data.dictionary.rows import is_header, row_entries
from iquery.data.encoding import detect_encoding
from iquery.errors import SetupError

__all__ = ["Dictionary", "is_dictionary_file", "read_dictionaries"]

MAX_MEGABYTES = 8
_DELIMITERS = ",;\t|"
_DELIMITED = {".csv", ".tsv"}
_MODELS = {".yaml", ".yml", ".json"}
_READABLE = {".md", ".markdown", ".txt", *_DELIMITED}
# Windows bullets and quotation marks that some earlier program read as Latin-1, and saved as control characters.
_MISREAD = {code: bytes([code]).decode("cp1252", errors="ignore") for code in range(0x80, 0xA0)}
_HOW = "Give a Markdown or CSV file, an Apache Ossie model, or a folder of them."


def read_dictionaries(paths: Sequence[Path]) -> Dictionary:
    parts = [_dictionary(file) for file in dict.fromkeys(file for path in paths for file in _files(path.expanduser()))]
    return Dictionary(
        "\n\n".join(part.text for part in parts),
        tuple(entry for part in parts for entry in part.entries),
        tuple(table for part in parts for table in part.logical_tables),
        tuple(relationship for part in parts for relationship in part.relationships),
        tuple(fault for part in parts for fault in part.faults),
    )


def _dictionary(file: Path) -> Dictionary:
    text = _read(file)
    if _is_semantic_model(file):
        from iquery.data.dictionary.ossie import read_semantic_model

        return read_semantic_model(text, file)
    entries = _csv_entries(text, file) if file.suffix.lower() in _DELIMITED else markdown_entries(text, file.stem)
    for entry in entries:
        entry.term = entry.term and replace(entry.term, place=f"{file.name}, line {entry.line}")
    return Dictionary(text, tuple(entries))


def _is_semantic_model(file: Path) -> bool:
    """Other YAML and JSON is read as text when it is named, and passed over in a folder."""
    is_small = file.suffix.lower() in _MODELS and file.is_file() and file.stat().st_size <= MAX_MEGABYTES << 20
    return is_small and bool(re.search(r"\bsemantic_model[\"']?\s*:", _read(file)))


def is_dictionary_file(path: Path) -> bool:
    """Whether, in a dictionary's folder, it is read."""
    return path.suffix.lower() in _READABLE or _is_semantic_model(path)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.rglob("[!.]*") if is_dictionary_file(file) and file.is_file())
    if not files:
        raise SetupError(f"The folder {path} holds no dictionary. {_HOW}")
    return files


def _read(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_MEGABYTES << 20:
            raise SetupError(f"The dictionary {file} is larger than {MAX_MEGABYTES} MB. Is it the data itself?")
        content = file.read_bytes()
    except OSError as error:
        raise SetupError(f"Cannot read the dictionary {file}: {error.strerror}. {_HOW}") from None
    encoding = detect_encoding(content)
    if encoding is None or "\0" in (text := content.decode(encoding, errors="replace")):
        raise SetupError(f"The dictionary {file} is not text. {_HOW}")
    return text.lstrip("\ufeff").translate(_MISREAD).replace("\r\n", "\n").replace("\r", "\n")


def _csv_entries(text: str, file: Path) -> list[DictionaryEntry]:
    """A file describes the table that it is named after, unless its rows name their own."""
    text = re.sub(r"\Asep=.\r?\n", "", text)  # Excel's hint.
    if not text.strip():
        raise SetupError(f"The dictionary {file} is empty. Fill it in, or leave it out.")
    try:
        readings = [list(csv.reader(io.StringIO(text), delimiter=delimiter)) for delimiter in _DELIMITERS]
    except csv.Error as error:
        raise SetupError(f"The dictionary {file} is not valid CSV ({error}). Check its quotation marks.") from None
    for delimiter, rows in zip(_DELIMITERS, readings, strict=True):
        for start, header in enumerate(rows[:10]):
            if is_header(header):
                _check_quotes_close(text, delimiter, file)
                titles = [DictionaryEntry((file.stem,), " ".join(row).strip()) for row in rows[:start] if any(row)]
                return titles + row_entries((file.stem,), header, enumerate(rows[start + 1 :], start + 2))
    rows = max(readings, key=lambda rows: len(rows[0]) if rows else 0)
    return row_entries((file.stem,), rows[0], enumerate(rows[1:], 2)) if rows else []


def _check_quotes_close(text: str, delimiter: str, file: Path) -> None:
    """A quote left open would make one description of every later row. Other loose quoting does no harm."""
    last_line = "\0"
    *_, last_row = csv.reader(io.StringIO(f"{text}\n{last_line}"), delimiter=delimiter)
    if last_row != [last_line]:
        raise SetupError(f"The dictionary {file} has a quotation mark that never closes, in the row {last_row[0]!r}.")
