"""A figure in words, for a model that can't see it: its title, its axes and what it holds."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from iquery.text import one_line, shorten

_MOST_PANELS, _MOST_SERIES, _MOST_VALUES = 9, 8, 16


def caption(figure: Any) -> str:
    panels = [axes for axes in figure.axes if axes.get_label() != "<colorbar>" and axes.get_visible()]
    lines = [f'Title "{figure.get_suptitle()}"'] if figure.get_suptitle() else []
    for number, axes in enumerate(panels[:_MOST_PANELS], 1):
        lines.append((f"Panel {number}: " if len(panels) > 1 else "") + _panel(axes))
    if len(panels) > _MOST_PANELS:
        lines.append(f"and {len(panels) - _MOST_PANELS} more panels")
    return "\n".join(lines)


def _panel(axes: Any) -> str:
    title = " ".join(filter(None, (axes.get_title(side) for side in ("left", "center", "right"))))
    labels = {"title": title, "x axis": axes.get_xlabel(), "y axis": axes.get_ylabel()}
    parts = [f'{name} "{one_line(text)}"' for name, text in labels.items() if text]
    if legend := axes.get_legend():
        parts.append("legend " + _some([text.get_text() for text in legend.get_texts()]))
    try:
        held = [*_bars(axes), *_slices(axes), *_lines(axes), *_clouds(axes)]
    except (TypeError, ValueError, IndexError, AttributeError):  # An artist of some kind that these don't know.
        held = []
    parts += held[:_MOST_SERIES] or ["other shapes" if axes.has_data() or axes.texts or axes.tables else "EMPTY"]
    if len(held) > _MOST_SERIES:
        parts.append(f"{len(held) - _MOST_SERIES} more series")
    return shorten("; ".join(parts), 1500)


def _bars(axes: Any) -> Iterator[str]:
    for bars in axes.containers:
        if getattr(bars, "datavalues", None) is None or not len(bars):
            continue
        upright = bars.orientation != "horizontal"
        axis = axes.xaxis if upright else axes.yaxis
        spans = [(bar.get_x(), bar.get_width()) if upright else (bar.get_y(), bar.get_height()) for bar in bars]
        touching = len(spans) > 2 and math.isclose(sum(spans[0]), spans[1][0]) and not _has_categories(axis)
        places = [
            f"{_place(axis, start)} to {_place(axis, start + width)}" if touching else _place(axis, start + width / 2)
            for start, width in spans
        ]
        kind = f"histogram of {len(bars)} bins" if touching else f"{len(bars)} bars"
        yield f"{kind}{_name(bars) or _name_in_legend(axes, bars[0])}: {_pairs(places, list(bars.datavalues))}"


def _slices(axes: Any) -> Iterator[str]:
    wedges = [patch for patch in axes.patches if type(patch).__name__ == "Wedge"]
    if wedges:
        shares = [f"{wedge.get_label()} {(wedge.theta2 - wedge.theta1) / 360:.1%}".strip() for wedge in wedges]
        yield f"pie of {len(wedges)} slices: {_some(shares)}"


def _lines(axes: Any) -> Iterator[str]:
    lines = [line for line in axes.lines if len(line.get_xydata())]
    boxes = [line for line in axes.lines if line.get_marker() == "o" and line.get_linestyle() == "None"]
    strokes = [line for line in lines if not _name(line) and len(line.get_xydata()) <= 5]
    if len(strokes) >= 5 and (boxes or axes.patches or len(strokes) > _MOST_SERIES):
        ticks = [axis for axis in (axes.xaxis, axes.yaxis) if _has_categories(axis)]
        over = f" for {_some([label.get_text() for label in ticks[0].get_ticklabels()])}" if ticks else ""
        yield f"boxes or error bars{over}"
        lines = [line for line in lines if _name(line)]
    for line in lines:
        xs, ys = line.get_xydata().T
        if line.get_transform() is axes.get_yaxis_transform():
            yield f"level line{_name(line)} at {_number(ys[0])}"
        elif line.get_transform() is axes.get_xaxis_transform():
            yield f"upright line{_name(line)} at {_place(axes.xaxis, xs[0])}"
        else:
            yield f"line{_name(line)} of {len(xs)} points: {_pairs(_Places(axes.xaxis, xs), ys)}"


def _clouds(axes: Any) -> Iterator[str]:
    for drawn in [*axes.collections, *axes.images]:
        kind = type(drawn).__name__
        if kind == "PathCollection" and len(points := drawn.get_offsets()):
            yield f"scatter{_name(drawn)} of {len(points)} points, x {_range(points[:, 0])}, y {_range(points[:, 1])}"
        elif kind in ("QuadMesh", "AxesImage"):
            cells = drawn.get_array()
            yield f"heat map of {' by '.join(map(str, cells.shape[:2]))} cells, {_range(cells)}"
        elif "PolyCollection" in kind:
            yield f"filled area{_name(drawn)}"


class _Places(Sequence[str]):
    """The names of places on an axis, worked out only for those that are asked for."""

    def __init__(self, axis: Any, positions: Any) -> None:
        self._axis, self._positions = axis, positions

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        return _place(self._axis, self._positions[index])


def _pairs(places: Sequence[str], values: Any) -> str:
    import numpy as np

    def pair(index: Any) -> str:
        return f"{places[index]} = {_number(values[index])}"

    if len(values) <= _MOST_VALUES:
        return ", ".join(pair(index) for index in range(len(values)))
    marks = {"first": 0, "last": -1, "lowest": np.nanargmin(values), "highest": np.nanargmax(values)}
    return ", ".join(f"{name} {pair(index)}" for name, index in marks.items())


def _has_categories(axis: Any) -> bool:
    return type(axis.get_major_locator()).__name__ in ("FixedLocator", "StrCategoryLocator")


def _place(axis: Any, position: float) -> str:
    if _has_categories(axis) and len(ticks := axis.get_majorticklocs()):
        nearest = abs(ticks - position).argmin()
        if abs(ticks[nearest] - position) <= 0.5:
            return one_line(axis.get_major_formatter().format_ticks(ticks)[nearest])
    if frequency := getattr(axis.axes, "freq", None):  # pandas numbers the periods of a time series.
        import pandas as pd

        return str(pd.Period(ordinal=round(position), freq=frequency))
    if "Date" in type(axis.get_converter()).__name__:
        from matplotlib.dates import num2date

        return f"{num2date(position):%Y-%m-%d %H:%M}".removesuffix(" 00:00")  # type: ignore[no-untyped-call]
    return _number(position)


def _name(artist: Any) -> str:
    label = str(artist.get_label() or "")
    return "" if label.startswith("_") or label in ("", "None") else f' "{one_line(label)}"'


def _name_in_legend(axes: Any, bar: Any) -> str:
    """seaborn leaves its bars unnamed, and tells them apart by colour."""
    legend = axes.get_legend()
    for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=False) if legend else ():
        if isinstance(handle, type(bar)) and handle.get_facecolor() == bar.get_facecolor():
            return f' "{one_line(text.get_text())}"'
    return ""


def _range(values: Any) -> str:
    import numpy as np

    finite = np.ma.masked_invalid(values)
    return f"from {_number(finite.min())} to {_number(finite.max())}"


def _number(value: Any) -> str:
    value = float(value)
    return f"{value:.4f}".rstrip("0").rstrip(".") if abs(value) >= 0.1 else f"{round(value, 12):.4g}"


def _some(items: list[str]) -> str:
    more = f" and {len(items) - _MOST_VALUES} more" if len(items) > _MOST_VALUES else ""
    return ", ".join(items[:_MOST_VALUES]) + more
