"""Fix what makes a quick chart hard to read. Each rule changes the look alone, never what is shown."""

import contextlib
import itertools
import math
import warnings
from typing import Any


def tidy(figure: Any) -> None:
    """Once a figure, so that what a later step asks for stands."""
    if getattr(figure, "_iquery_tidied", False):
        return
    figure._iquery_tidied = True
    rules = (_group_thousands, _turn_labels, _grid_along_values, _legend_off_the_bars, _light_text_on_dark_slices)
    with warnings.catch_warnings(action="ignore"):
        for axes, rule in itertools.product(figure.axes, rules):
            with contextlib.suppress(Exception):  # A chart that a rule doesn't fit is saved as it is.
                rule(axes)
        spacing_is_default = figure.subplotpars.hspace == figure.subplotpars.wspace == 0.2
        if len(figure.axes) > 1 and spacing_is_default and figure.get_layout_engine() is None and not figure.legends:
            with contextlib.suppress(Exception):
                figure.tight_layout()


def _group_thousands(axes: Any) -> None:
    """On the axis of values alone: the other may hold years or postcodes."""
    axis = axes.xaxis if _has_bars(axes, "horizontal") else axes.yaxis
    ticks = axis.get_majorticklocs()
    if axis.isDefault_majfmt and type(axis.get_major_formatter()).__name__ == "ScalarFormatter":
        large = 10_000 <= abs(ticks).max() < 1e13
        if large and (ticks % 1 == 0).all():
            axis.set_major_formatter("{x:,.0f}")


def _turn_labels(axes: Any) -> None:
    """Level where they fit (pandas stands them on end), and slanted where they would collide."""
    labels = [label for label in axes.get_xticklabels() if label.get_text()]
    if axes.name != "rectilinear" or not 1 < len(labels) <= 40 or labels[0].get_rotation() not in (0, 90):
        return
    for label in labels:
        label.set_rotation(0)
    boxes = sorted((label.get_window_extent() for label in labels), key=lambda box: box.x0)
    if any(left.x1 + 4 > right.x0 for left, right in itertools.pairwise(boxes)):
        for label in labels:
            label.set(rotation=30 if len(labels) <= 8 else 60, horizontalalignment="right", rotation_mode="anchor")


def _grid_along_values(axes: Any) -> None:
    if _has_bars(axes, "horizontal"):
        axes.grid(False, axis="y")
        axes.grid(True, axis="x")
    elif _has_bars(axes, "vertical"):
        axes.grid(False, axis="x")
    elif axes.images or any(type(each).__name__ == "QuadMesh" for each in axes.collections):
        axes.grid(False)


def _legend_off_the_bars(axes: Any) -> None:
    legend = axes.get_legend()
    if legend and len(axes.figure.axes) == 1:
        box = legend.get_window_extent()
        if any(box.overlaps(bar.get_window_extent()) for bars in axes.containers for bar in bars):
            legend.set_loc("upper left")
            legend.set_bbox_to_anchor((1, 1))


def _light_text_on_dark_slices(axes: Any) -> None:
    for wedge in (patch for patch in axes.patches if type(patch).__name__ == "Wedge"):
        red, green, blue, _ = wedge.get_facecolor()
        for text in axes.texts if 0.3 * red + 0.59 * green + 0.11 * blue < 0.5 else ():
            x, y = (text.get_position()[at] - wedge.center[at] for at in (0, 1))
            in_ring = wedge.r - (wedge.width or wedge.r) < math.hypot(x, y) < wedge.r
            if in_ring and (math.degrees(math.atan2(y, x)) - wedge.theta1) % 360 < wedge.theta2 - wedge.theta1:
                text.set_color("white")


def _has_bars(axes: Any, orientation: str) -> bool:
    return any(getattr(bars, "orientation", None) == orientation for bars in axes.containers)
