"""What the code prints, gathered in bounded memory however much there is."""

import io
import threading

_KEPT = 1 << 16  # Bytes, at each end.
_WAIT_SECONDS = 2


class Output:
    """The worker writes `marker` before each reply, which shows that all it printed before has arrived."""

    def __init__(self, marker: bytes) -> None:
        self._marker = marker
        self._head = self._tail = b""
        self._dropped = 0
        self._lock = threading.Lock()
        self._marked, self._ended = threading.Event(), threading.Event()

    def drain(self, pipe: io.BufferedReader) -> None:
        held = b""
        with pipe:
            while chunk := pipe.read1(_KEPT):
                text = held + chunk
                marked = self._marker in text
                text = text.replace(self._marker, b"")
                start = text.rfind(self._marker[:1], -len(self._marker))
                held = text[start:] if start >= 0 and not marked and self._marker.startswith(text[start:]) else b""
                self._add(text.removesuffix(held))
                if marked:
                    self._marked.set()
        self._ended.set()

    def wait_for_marker(self) -> None:
        self._marked.wait(_WAIT_SECONDS)
        self._marked.clear()

    def wait_for_end(self) -> None:
        self._ended.wait(_WAIT_SECONDS)

    def take(self) -> str:
        return self.take_counted()[0]

    def take_counted(self) -> tuple[str, int]:
        """The text so far, and how many bytes are missing from its middle."""
        with self._lock:
            taken = (self._head + self._tail).decode(errors="replace"), self._dropped
            self._head, self._tail, self._dropped = b"", b"", 0
        return taken

    def _add(self, text: bytes) -> None:
        with self._lock:
            room = _KEPT - len(self._head)
            self._head += text[:room]
            tail = self._tail + text[room:]
            self._dropped += max(0, len(tail) - _KEPT)
            self._tail = tail[-_KEPT:]
