"""cloudpickle, taught to keep a cell's functions tied to the live variables, and large data out of the stream."""

import functools
import importlib.util
import io
import marshal
import pickle
import sys
import types
from typing import Any

import cloudpickle
import xxhash

LARGE = 1 << 16  # Bytes. A buffer of this size gets a file of its own.

_FUNCTION_ATTRIBUTES = ("__defaults__", "__kwdefaults__", "__annotations__", "__doc__", "__qualname__", "__module__")
_IMMUTABLE = {"str", "bytes", "int", "float", "bool", "NoneType", "Decimal", "date", "time", "datetime", "NAType"}

_CACHED_FUNCTION = type(functools.cache(len))

ObjectArrays = dict[str, tuple[Any, bytes]]


class Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """Snapshots of format 1 name this module by the path that it had then."""
        return super().find_class(__name__ if module == "iquery.tools.worker.inside.pickling" else module, name)


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """`known` holds the object arrays that the last save pickled, and `met` gathers those of this one."""

    def __init__(self, known: ObjectArrays, met: ObjectArrays) -> None:
        self.stream = io.BytesIO()
        self.buffers: list[memoryview] = []
        self._known, self._met = known, met
        buffers = self.buffers

        def set_aside(buffer: pickle.PickleBuffer) -> bool:
            if not (small := buffer.raw().nbytes < LARGE):
                buffers.append(buffer.raw())
            return small

        super().__init__(self.stream, protocol=5, buffer_callback=set_aside)

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind is types.FunctionType and value.__globals__ is vars(sys.modules["__main__"]):
            return _reduce_function(value)
        if kind is _CACHED_FUNCTION and value.__module__ == "__main__":  # It would be saved as its name alone.
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, io.TextIOWrapper):  # cloudpickle would bring it back as a copy of the file's text.
            raise TypeError("it is an open file")
        if kind.__name__ == "ndarray" and kind.__module__ == "numpy" and value.nbytes >= LARGE:
            return self._reduce_array(value)
        if kind.__name__ == "ArrowStringArray" and _is_compact(chunks := value.__arrow_array__()):
            return _strings, (chunks, value.dtype)  # pandas would copy all the text first, at every step.
        return super().reducer_override(value)

    def _reduce_array(self, array: Any) -> Any:
        """numpy leaves these three kinds in the stream, which would be written again whenever a neighbour changes."""
        if array.dtype.kind in "mM":
            return _view, (array.view("int64"), array.dtype)
        if array.dtype.kind == "O":
            return self._reduce_objects(array)
        if not (array.flags.c_contiguous or array.flags.f_contiguous):
            return array.copy().__reduce_ex__(5)
        return NotImplemented

    def _reduce_objects(self, array: Any) -> Any:
        # The bytes are addresses. While a copy keeps the objects alive, the same addresses mean the same values.
        key = f"{array.shape}{xxhash.xxh3_128_hexdigest(array.tobytes())}"
        entry = self._met.get(key) or self._known.get(key)
        if entry is None:
            if not {kind.__name__ for kind in set(map(type, array.flat))} <= _IMMUTABLE:
                return NotImplemented
            entry = (array.copy(), pickle.dumps(array, 5))
        self._met[key] = entry
        return pickle.loads, (pickle.PickleBuffer(entry[1]),)


def _is_compact(chunks: Any) -> bool:
    """False for a slice, whose pickle would hold all that it was cut from."""
    return bool(chunks.num_chunks == 1 and LARGE <= chunks.get_total_buffer_size() < 1.1 * chunks.nbytes)


def _strings(chunks: Any, dtype: Any) -> Any:
    return dtype.__from_arrow__(chunks)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _view(array: Any, dtype: Any) -> Any:
    return array.view(dtype)


def _reduce_function(function: types.FunctionType) -> Any:
    """cloudpickle would give it a private copy of the variables that it uses, frozen as they are now."""
    cells = function.__closure__ or ()
    parts = (importlib.util.MAGIC_NUMBER, marshal.dumps(function.__code__), function.__name__, len(cells))
    attributes = {name: getattr(function, name) for name in _FUNCTION_ATTRIBUTES} | vars(function)
    return _make_function, parts, (attributes, cells), None, None, _fill_function


def _make_function(version: bytes, code: bytes, name: str, cells: int) -> types.FunctionType:
    if version != importlib.util.MAGIC_NUMBER:
        raise ValueError("another version of Python defined it")
    closure = tuple(types.CellType() for _ in range(cells))
    return types.FunctionType(marshal.loads(code), vars(sys.modules["__main__"]), name, None, closure)


def _fill_function(function: types.FunctionType, state: tuple[dict[str, Any], tuple[types.CellType, ...]]) -> None:
    attributes, cells = state
    for name, value in attributes.items():
        setattr(function, name, value)
    for own, saved in zip(function.__closure__ or (), cells, strict=True):
        if saved != types.CellType():
            own.cell_contents = saved.cell_contents
