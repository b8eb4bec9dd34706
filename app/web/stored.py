"""A record that the page keeps as a small JSON file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from iquery.errors import SetupError
from iquery.paths import make_private, replacing
from iquery.records import Record


@dataclass
class StoredRecord(Record):
    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.from_dict(json.loads(path.read_bytes()))
        except FileNotFoundError:
            return cls()
        except ValueError:
            raise SetupError(f"{path} is damaged. Remove it, and make its choices again.") from None

    def write(self, path: Path, home: Path) -> None:
        make_private(home)
        with replacing(path) as draft:
            draft.touch(mode=0o600)
            draft.write_text(json.dumps(self.to_dict()))
