"""Notes each merge in the user's code that repeats rows, for the check that warns when they are added up."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

_MOST_NOTED, _MOST_COLUMNS, _ROWS_COMPARED = 20, 100, 20_000
_noted: list[dict[str, Any]] = []


def watch(pandas: Any) -> None:
    pandas.merge = _watched(pandas.merge)
    pandas.DataFrame.merge = _watched(pandas.DataFrame.merge)
    pandas.DataFrame.join = _watched(pandas.DataFrame.join)


def taken() -> list[dict[str, Any]]:
    """What was noted since the last call, in the form of `iquery.records.Merge`."""
    noted = _noted[:]
    _noted.clear()
    return noted


def _watched(merge: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(merge)
    def merge_and_note(*args: Any, **options: Any) -> Any:
        merged, caller = merge(*args, **options), sys._getframe(1)
        if caller.f_code.co_filename.startswith("<step") and len(_noted) < _MOST_NOTED:
            given = inspect.signature(merge).bind(*args, **options)
            given.apply_defaults()
            try:
                found = _repeats(given.arguments, merged)
            except Exception:  # The user's merge has worked, and must not fail for its check.
                found = [{"columns": None}]
            _noted.extend(note for each in found if (note := {**each, "line": caller.f_lineno}) not in _noted)
        return merged

    return merge_and_note


def _repeats(given: dict[str, Any], merged: Any) -> list[dict[str, Any]]:
    left, right = list(given.values())[:2]
    if "anti" in given["how"] or isinstance(right, list | tuple):
        return []
    left, right = (side.to_frame() if side.ndim == 1 else side for side in (left, right))
    on: tuple[Any, ...]
    if "other" in given:  # DataFrame.join
        on, suffixes = (given["on"], None), (given["lsuffix"], given["rsuffix"])
    else:
        is_named = given["left_index"] or any(given[name] is not None for name in ("on", "left_on"))
        shared = given["on"] if is_named else [name for name in left.columns if name in right.columns]
        on = tuple(shared if given[name] is None else given[name] for name in ("left_on", "right_on"))
        suffixes = given["suffixes"]
    keys = [
        _keys(side, [] if given["how"] == "cross" else names) for side, names in zip((left, right), on, strict=True)
    ]

    def named(side: int, columns: Any) -> list[str]:
        names = (name if name in merged.columns else f"{name}{suffixes[side]}" for name in columns)
        return [str(name) for name in names][:_MOST_COLUMNS]

    found = []
    for side, (own, other) in enumerate(((left, right), (right, left))):
        amounts = [name for name in own.select_dtypes(["number", "bool", "object"]) if name not in keys[side].columns]
        twins = keys[1 - side].duplicated(keep=False).to_numpy() if amounts else None
        if twins is None or not twins.any():
            continue
        met = _among(keys[1 - side][twins], keys[side])
        if met.any():
            rows, twin_keys = other[twins][met][:_ROWS_COMPARED], keys[1 - side][twins][met][:_ROWS_COMPARED]
            apart = [name for name in rows.columns[:_MOST_COLUMNS] if _tells_apart(rows[name], twin_keys)]
            found.append(
                {
                    "columns": named(side, amounts),
                    "keys": list(map(str, keys[side].columns)),
                    "told_apart_by": named(1 - side, apart),
                }
            )
    return found


def _keys(frame: Any, names: Any) -> Any:
    """The columns that are matched, or the index where `names` is None."""
    import pandas

    if names is None:
        return frame.index.to_frame(index=False)
    keys: dict[Any, Any] = {}
    for place, key in enumerate(names if isinstance(names, list | tuple) else [names]):
        if not pandas.api.types.is_hashable(key):  # The values themselves.
            keys[f"key {place}"] = list(key)
        else:
            keys[key] = frame[key].array if key in frame.columns else frame.index.get_level_values(key)
    return pandas.DataFrame(keys or {"any row": [0] * len(frame)})


def _among(keys: Any, others: Any) -> Any:
    import pandas

    if keys.shape[1] == 1:
        return keys.iloc[:, 0].isin(others.iloc[:, 0]).to_numpy()
    return pandas.MultiIndex.from_frame(keys).isin(pandas.MultiIndex.from_frame(others))


def _tells_apart(column: Any, keys: Any) -> bool:
    beside = keys.set_axis(range(keys.shape[1]), axis=1).assign(value=column.astype(str).array)
    return not beside.duplicated().any()
