"""Two savings in start-up time, worth a third of it between them."""

import gc
import importlib.util
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# Each is imported for one small module of its own, while its __init__ loads a whole API client or 30 languages.
_LARGE_PACKAGES = ("langgraph_sdk", "langsmith.types", "snowballstemmer")


@contextmanager
def importing() -> Iterator[None]:
    """Imports make a million objects and no garbage, which the collector would walk again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if not gc.get_freeze_count():  # Together these move every object to the oldest generation, unvisited.
                gc.freeze()
                gc.unfreeze()
            gc.enable()


def defer_large_packages() -> None:
    """For the command line alone: a library must not rearrange the imports of the program that uses it."""
    for name in _LARGE_PACKAGES:
        _defer(name)


def _defer(name: str) -> None:
    """Run the package's __init__ only when one of its names is wanted. Its modules import as ever."""
    spec = None if name in sys.modules else importlib.util.find_spec(name)
    if not spec or not (loader := spec.loader):
        return
    package, lock = importlib.util.module_from_spec(spec), threading.RLock()
    begun = False

    def load(attribute: str) -> Any:
        nonlocal begun
        with lock:
            if not begun:
                begun = True
                loader.exec_module(package)
        if attribute not in vars(package):
            raise AttributeError(f"module {name!r} has no attribute {attribute!r}")
        return vars(package)[attribute]

    vars(package)["__getattr__"] = load
    sys.modules[name] = package
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, package)
