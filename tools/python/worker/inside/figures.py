"""Save each figure that a step drew, whether the code showed it, closed it, cleared it or left it open."""

import functools
import io
import os
import sys
import uuid
from pathlib import Path
from typing import Any

import xxhash

from iquery.tools.python.worker.inside.captions import caption
from iquery.tools.python.worker.inside.tidying import tidy

MOST_FIGURES = 20
_LONGEST_SIDE = 4000  # Pixels.
_DPI = 150


class FigureWatcher:
    def __init__(self, outbox: Path) -> None:
        self._outbox = outbox
        self._figure_class: Any = None
        self._drawn: list[Any] = []
        self._earlier: list[Any] = []  # Of earlier steps, and named by this one: saved again if they have changed.
        self._written: dict[Any, tuple[Path, str]] = {}  # What the code saved as a PNG itself, and its caption then.
        self._saved: list[dict[str, str]] = []
        self._left_out = 0

    def watch(self, module: Any) -> None:
        """Called once matplotlib.figure is imported."""
        self._figure_class = kind = module.Figure
        create, clear, self._savefig = kind.__init__, kind.clear, kind.savefig

        @functools.wraps(create)
        def creating(figure: Any, *args: Any, **options: Any) -> None:
            create(figure, *args, **options)
            self._drawn.append(figure)

        @functools.wraps(clear)
        def clearing(figure: Any, *args: Any, **options: Any) -> None:
            if figure in self._drawn:
                self._save(figure)
            clear(figure, *args, **options)

        @functools.wraps(self._savefig)
        def saving(figure: Any, fname: Any, *args: Any, **options: Any) -> None:
            tidy(figure)
            self._savefig(figure, fname, *args, **options)
            if isinstance(fname, str | os.PathLike) and Path(fname).suffix.lower() == ".png":
                self._written[figure] = (Path(fname).resolve(), caption(figure))

        kind.__init__, kind.clear, kind.savefig = creating, clearing, saving
        kind.show = lambda *args, **options: None

    def begin(self, named: list[Any]) -> None:
        self._earlier = [figure for value in named for figure in self._figures_of(value)]

    def show(self, value: Any) -> bool:
        """Whether a cell's last value is part of a chart, whose text would say nothing."""
        figures = self._figures_of(value)
        self._drawn += [figure for figure in figures if figure not in self._drawn]
        return bool(figures)

    def finish(self) -> tuple[list[dict[str, str]], list[str]]:
        for figure in dict.fromkeys(self._drawn + self._earlier):
            self._save(figure)
        saved, left_out = self._saved, self._left_out
        self.discard()
        return saved, [f"{left_out} more figures were not saved: a step keeps {MOST_FIGURES}."] if left_out else []

    def discard(self) -> None:
        self._drawn, self._earlier, self._written, self._saved, self._left_out = [], [], {}, [], 0
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")

    def _figures_of(self, value: Any, depth: int = 2) -> list[Any]:
        if self._figure_class is None:
            return []
        import numpy as np  # Both are loaded already, as a figure exists.
        from matplotlib.artist import Artist

        if isinstance(value, np.ndarray):
            value = list(value.flat[:50]) if value.dtype == object else None
        elif isinstance(value, dict):  # As from boxplot.
            value = list(value.values())
        elif type(value).__name__ == "PieContainer":
            value = value.wedges
        if isinstance(value, list | tuple):
            return [each for item in value[:50] for each in self._figures_of(item, depth - 1)] if depth else []
        if isinstance(value, Artist):
            return [figure] if (figure := value.get_figure(root=True)) else []
        return [value.figure] if type(value).__module__ == "seaborn.axisgrid" else []

    def _save(self, figure: Any) -> None:
        if not (figure.axes or figure.texts or figure.images):
            return
        if len(self._saved) >= MOST_FIGURES:
            self._left_out += 1
            return
        path, then = self._written.pop(figure, (None, ""))
        if path and path.is_relative_to(self._outbox.with_name("files")) and path.is_file() and then == caption(figure):
            self._saved.append({"written": path.name, "caption": then})
            return
        picture = self._render(figure)
        digest = xxhash.xxh3_128_hexdigest(picture)
        if figure in self._drawn or digest != getattr(figure, "_iquery_digest", None):
            figure._iquery_digest = digest
            name = uuid.uuid4().hex
            (self._outbox / name).write_bytes(picture)
            self._saved.append({"picture": name, "caption": caption(figure)})

    def _render(self, figure: Any) -> bytes:
        picture = io.BytesIO()
        tidy(figure)
        self._savefig(figure, picture, format="png", dpi=min(_DPI, _LONGEST_SIDE / max(figure.get_size_inches())))
        return picture.getvalue()
