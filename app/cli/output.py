"""What every command's output has in common."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from iquery.text import CONTROL, printable

EXIT_STATUS = {"answered": 0, "cancelled": 0, "failed": 1, "waiting": 3, "declined": 4}


_printed_json = False


def has_printed_json() -> bool:
    return _printed_json


def print_json(value: Any) -> None:
    global _printed_json
    _printed_json = True
    text = json.dumps(value, ensure_ascii=False, default=str)
    # JSON escapes the low control characters only; the others could still act on a terminal.
    print(CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def print_line(text: str) -> None:
    print(printable(text))


@contextmanager
def showing_progress() -> Iterator[list[str]]:
    """A spinner on standard error, with a bar while files load. Yields the notices shown there, as they come."""
    from iquery.app.terminal.watch import Watch
    from iquery.events import listening

    with Watch(None) as watch, listening(watch):
        yield watch.notices


def print_error(message: str) -> None:
    print(f"iquery: {printable(' '.join(message.splitlines()))}", file=sys.stderr)
