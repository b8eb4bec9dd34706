"""Variables to files and back. This is the only place that unpickles, and it runs confined.

Variables that refer to each other are pickled as one group, so they still do afterwards, and a group that won't load
costs no other. Each file is named by its content, so what hasn't changed is never written again.
"""

import io
import sys
import types
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

import xxhash

from iquery.text import one_line, shorten
from iquery.tools.python.worker.inside.display import is_spent
from iquery.tools.python.worker.inside.pickling import ObjectArrays, Pickler, Unpickler

_OF_THE_MODULE = {*vars(types.ModuleType("")), "__builtins__", "__warningregistry__", "__annotations__"}
_WITHOUT_IDENTITY = (str, bytes, int, float, type(None), types.ModuleType)


class PickledGroup(TypedDict):
    names: list[str]
    blobs: list[str]  # The pickle, then the large buffers that it refers to.


@dataclass
class _Pickled:
    names: list[str]
    blobs: list[tuple[str, memoryview]]
    refers_to: set[str]

    @property
    def group(self) -> PickledGroup:
        return {"names": self.names, "blobs": [name for name, _ in self.blobs]}


class Snapshot:
    def __init__(self, names: dict[str, Any], store: Path, outbox: Path) -> None:
        self._names, self._store, self._outbox = names, store, outbox
        self._groups: list[PickledGroup] = []  # As of the last good step.
        self._unkept: dict[str, Any] = {}
        self._object_arrays: ObjectArrays = {}

    def save(self) -> tuple[list[PickledGroup], dict[str, str]]:
        """Put new files in the outbox. Returns the groups, and why each other variable couldn't be kept."""
        pickled, problems = self._pickle_all()
        for each in pickled:
            for name, content in each.blobs:
                if not (self._store / name).exists():
                    (self._outbox / name).write_bytes(content)
        self._groups = [each.group for each in pickled]
        self._unkept = {name: self._names[name] for name in problems}
        return self._groups, {name: problem for name, problem in problems.items() if not is_spent(self._names[name])}

    def load(self, group: PickledGroup) -> str | None:
        """Returns what went wrong, if anything did."""
        try:
            stream, *buffers = (self._read(name) for name in group["blobs"])
            with warnings.catch_warnings(action="ignore"):
                self._names.update(Unpickler(io.BytesIO(stream), buffers=buffers).load())
        except Exception as error:
            return _reason(error)
        finally:
            if pyplot := sys.modules.get("matplotlib.pyplot"):
                pyplot.close("all")
        self._groups.append(group)
        return None

    def revert(self) -> list[str]:
        """Go back to the last good step, loading only what has changed since."""
        present = [each.group for each in self._pickle_all()[0]]
        wanted, self._groups = self._groups, [group for group in self._groups if group in present]
        intact = {name for group in self._groups for name in group["names"]}
        for name in self._variables().keys() - intact:
            del self._names[name]
        self._names.update(self._unkept)
        problems = [(group, self.load(group)) for group in wanted if group not in present]
        return [f"{', '.join(group['names'])}: {problem}" for group, problem in problems if problem]

    def _variables(self) -> dict[str, Any]:
        return {name: value for name, value in list(self._names.items()) if name not in _OF_THE_MODULE}

    def _pickle_all(self) -> tuple[list[_Pickled], dict[str, str]]:
        variables = self._variables()
        owners = {id(value): name for name, value in variables.items() if not isinstance(value, _WITHOUT_IDENTITY)}
        met: ObjectArrays = {}

        def pickled(names: list[str]) -> _Pickled:
            pickler = Pickler(self._object_arrays, met)
            with warnings.catch_warnings(action="ignore"):
                pickler.dump({name: variables[name] for name in names})
            contents = [pickler.stream.getbuffer(), *pickler.buffers]
            reached = {owners[identity] for identity in owners.keys() & pickler.memo.copy().keys()}
            return _Pickled(names, [(xxhash.xxh3_128_hexdigest(each), each) for each in contents], reached)

        alone, problems = {}, {}
        for name in variables:
            try:
                alone[name] = pickled([name])
            except MemoryError:
                raise
            except Exception as error:
                problems[name] = _reason(error)
        groups = [alone[names[0]] if len(names) == 1 else pickled(names) for names in _connected(alone)]
        self._object_arrays = met
        return groups, problems

    def _read(self, name: str) -> bytearray:
        path = self._store / name
        content = bytearray(path.stat().st_size)
        with path.open("rb") as file:
            file.readinto(content)
        if xxhash.xxh3_128_hexdigest(content) != name:
            raise ValueError("its file is damaged")
        return content


def _connected(alone: dict[str, _Pickled]) -> list[list[str]]:
    group_of = {name: {name} for name in alone}
    for name, pickled in alone.items():
        joined = group_of[name].union(*(group_of[other] for other in pickled.refers_to if other in alone))
        group_of.update(dict.fromkeys(joined, joined))
    return [sorted(group) for group in {id(group): group for group in group_of.values()}.values()]


def _reason(error: Exception) -> str:
    return shorten(one_line(str(error)) or type(error).__name__, 120)
