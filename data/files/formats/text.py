"""The lines of a text file."""

import io
from collections.abc import Iterator
from functools import cached_property

from iquery.data.encoding import check_encoding, detect_encoding
from iquery.data.files.choices import FileChoices
from iquery.data.files.grid import MAX_LINE_BYTES, Grid
from iquery.data.files.inputs import DataFile, UnreadableFile, check_size
from iquery.data.files.staging import Staging

_SAMPLE_BYTES = 64_000


class TextFile:
    def __init__(self, staging: Staging, file: DataFile, choices: FileChoices):
        self.file, self.choices, self._staging = file, choices, staging
        self.size = 0
        """In bytes, once unpacked."""
        self.notes: list[str] = []
        sample = self._scan()
        detected = detect_encoding(sample)
        # Valid Unicode is no guess, so one option can serve a folder that mixes it with another encoding.
        is_unicode = detected and detected.startswith("utf") and "\ufffd" not in sample.decode(detected, "replace")[:-1]
        if chosen := choices.encoding or (not is_unicode and staging.settings.encoding):
            self.encoding = check_encoding(chosen)
        elif detected:
            self.encoding = detected
            self.notes = [] if is_unicode else [f"read as {detected} text; if letters look wrong, set --encoding"]
        else:
            raise UnreadableFile(f"{file.label} is not a text file. Save it as CSV, or set --encoding if it is text.")

    def new_grid(self, separator: str | None = None) -> Grid:
        return Grid(self._staging, self.file, self.choices, separator=separator, notes=list(self.notes))

    @cached_property
    def start(self) -> str:
        """The first lines, whole."""
        with self._open_leniently() as stream:
            return stream.read(_SAMPLE_BYTES) + stream.readline(MAX_LINE_BYTES // 2)

    def lines(self) -> Iterator[str]:
        try:
            with self.file.open() as raw, io.TextIOWrapper(raw, self.encoding, newline="") as stream:
                while lines := stream.readlines(2**20):
                    self._staging.advance(0.5 * raw.tell() / self.size)
                    yield from lines
        except UnicodeError:
            with self._open_leniently() as stream:
                line = next((number for number, text in enumerate(stream, 1) if "\ufffd" in text), 1)
            raise UnreadableFile(
                f"{self.file.label}, line {line}: this is not {self.encoding} text. "
                "Fix that line, or name the right encoding with --encoding."
            ) from None

    def _open_leniently(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.file.open(), self.encoding, "replace", newline="")

    def _scan(self) -> bytes:
        """Measure the file, and return its first lines with the later ones that are not ASCII."""
        with self.file.open() as stream:
            sample = stream.readline(_SAMPLE_BYTES) + stream.readline(_SAMPLE_BYTES)
            while chunk := stream.read(2**20) + stream.readline(2**20):
                check_size(self.file.label, stream.tell(), self._staging.settings, unpacked=True)
                if len(sample) < _SAMPLE_BYTES and not chunk.isascii():
                    sample += b"".join(line for line in io.BytesIO(chunk) if not line.isascii())
            self.size = stream.tell()
        return sample
