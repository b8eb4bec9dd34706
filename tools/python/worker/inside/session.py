"""The requests that a worker answers. A step is `prepare`, then `run` or `receive`, then `keep` or `undo`."""

import builtins
import contextlib
import gc
import os
import sys
import types
import uuid
from pathlib import Path
from typing import Any

from iquery.tools.python.worker.inside import cell, display, libraries, merges
from iquery.tools.python.worker.inside.figures import FigureWatcher
from iquery.tools.python.worker.inside.snapshot import PickledGroup, Snapshot

Json = dict[str, Any]


class Interpreter:
    def __init__(self, setup: Json, output: int) -> None:
        sys.modules["__main__"] = module = types.ModuleType("__main__")
        self._names = vars(module)
        self._names["__builtins__"] = builtins
        self._files = Path(setup["files"])
        self._outbox = Path(setup["outbox"])
        self._output = output
        self._snapshot = Snapshot(self._names, Path(setup["snapshot"]), self._outbox)
        self._figures = FigureWatcher(self._outbox)
        libraries.configure_on_import(self._figures.watch)
        vars(builtins).update(input=cell.no_input, display=display.show, breakpoint=lambda *args, **options: None)

    def load(self, group: PickledGroup) -> Json:
        problem = self._snapshot.load(group)
        cell.recall(self._names)
        return {"problem": problem}

    def prepare(self, code: str) -> Json:
        """Import what the code is sure to need, so that this isn't charged to its time limit."""
        libraries.provide(code, self._names)
        return {}

    def run(self, code: str, max_rows: int, max_bytes: int) -> Json:
        os.chdir(self._files)
        merges.taken()  # Those of a step that failed.
        self._figures.begin(cell.values_named(code, self._names))
        with cell.printing_to(self._output):
            try:
                value = cell.run(code, self._names)
                reply: Json = {"merges": merges.taken()}
                if self._figures.show(value):
                    return reply
                reply |= {"value": display.text(value), "table": display.table(value, max_rows)}
            except BaseException as error:
                return _failure(error)
        if reply["table"]:
            with contextlib.suppress(Exception):  # The step stands, though its frame be too large or odd to keep.
                reply["frame"] = self._hand_over(value, max_bytes)
        return reply

    def variable(self, name: str) -> Json:
        try:
            return {"frame": self._hand_over(self._names[name], sys.maxsize)}
        except Exception as error:
            return _failure(error)

    def _hand_over(self, value: Any, max_bytes: int) -> str | None:
        from iquery.frames import as_frame, save_frame

        frame, name = as_frame(value), uuid.uuid4().hex
        if frame.memory_usage().sum() > max_bytes:
            return None
        save_frame(frame, self._outbox / name)
        return name

    def receive(self, name: str, path: str, max_rows: int) -> Json:
        from iquery.tools.python.worker.inside.frames import read_frame

        try:
            self._names[name], notes = read_frame(Path(path))
        except Exception as error:
            return _failure(error)
        frame = self._names[name]
        return {"table": display.table(frame, max_rows), "types": display.column_types(frame), "notes": notes}

    def keep(self) -> Json:
        try:
            figures, notes = self._figures.finish()
            groups, unkept = self._snapshot.save()
        except Exception as error:
            return _failure(error)
        return {
            "figures": figures,
            "notes": notes,
            "groups": groups,
            "unkept": unkept,
            "variables": display.variables(self._names),
            "uncompiled": libraries.uncompiled(),
        }

    def undo(self) -> Json:
        self._figures.discard()
        problems = self._snapshot.revert()
        cell.recall(self._names)
        gc.collect()
        return {"notes": problems}


def _failure(error: BaseException) -> Json:
    return {"error": cell.explain(error), "out_of_memory": isinstance(error, MemoryError)}
