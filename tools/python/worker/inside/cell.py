"""Run code as a notebook runs a cell."""

import ast
import contextlib
import importlib
import linecache
import os
import re
import socket
import sys
import traceback
from collections.abc import Iterator
from typing import Any, NoReturn

from iquery.text import shorten

# Kept among the variables, so that they are saved and undone with them.
_SOURCES, _SUBMODULES, _COUNT = "__sources__", "__submodules__", "__steps__"
_CELL = re.compile(r"<step \d+>")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_MATPLOTLIB_MAGIC = re.compile(r"^%matplotlib\b.*$", re.MULTILINE)
_MOST_FRAMES = 6


def run(code: str, names: dict[str, Any]) -> Any:
    """Returns the value of the last expression, or None."""
    names[_COUNT] = names.get(_COUNT, 0) + 1
    filename = f"<step {names[_COUNT]}>"
    _register(filename, code)
    try:
        tree = ast.parse(code, filename)
    except SyntaxError:
        tree = ast.parse(_MATPLOTLIB_MAGIC.sub("", code), filename)  # A habit from notebooks, and harmless.
    _remember(tree, filename, code, names)
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    statements = compile(tree, filename, "exec", dont_inherit=True)
    ending = compile(ast.Expression(last.value), filename, "eval") if isinstance(last, ast.Expr) else None
    process = os.getpid()
    try:
        exec(statements, names)
        value = eval(ending, names) if ending else None
    finally:
        if os.getpid() != process:  # The code forked, and only one of the two may answer.
            os._exit(0)
    return None if code.rstrip().endswith(";") else value


def _remember(tree: ast.Module, filename: str, code: str, names: dict[str, Any]) -> None:
    """What a later process needs: the lines of functions for its tracebacks, and what `import a.b` loaded."""
    for node in ast.walk(tree):
        if isinstance(node, _DEFINITIONS):
            names.setdefault(_SOURCES, {})[filename] = code
        elif isinstance(node, ast.Import):
            for alias in node.names:
                if "." in alias.name and not alias.asname:
                    names[_SUBMODULES] = sorted({*names.get(_SUBMODULES, ()), alias.name})


def recall(names: dict[str, Any]) -> None:
    for filename, code in names.get(_SOURCES, {}).items():
        _register(filename, code)
    for module in names.get(_SUBMODULES, ()):
        with contextlib.suppress(Exception):
            importlib.import_module(module)


def _register(filename: str, code: str) -> None:
    linecache.cache[filename] = (len(code), None, [line + "\n" for line in code.split("\n")], filename)


def values_named(code: str, names: dict[str, Any]) -> list[Any]:
    return [names[word] for word in dict.fromkeys(re.findall(r"\w+", code)) if word in names]


def explain(error: BaseException) -> str:
    """A traceback of the user's own lines, without the libraries'."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _CELL.fullmatch(frame.filename)]
    if len(frames) > _MOST_FRAMES:
        frames = frames[:2] + frames[-2:]
    lines = []
    for frame in frames:
        place = "" if frame.name == "<module>" else f", in {frame.name}"
        earlier = "" if frame.filename == frames[0].filename else " of an earlier step"
        lines.append(f"Line {frame.lineno}{earlier}{place}: {shorten(frame.line or '', 200)}")
    if isinstance(error, SyntaxError) and not frames:
        lines.append(f"Line {error.lineno or 1}: {shorten((error.text or '').strip(), 200)}")
        message = f"{type(error).__name__}: {error.msg}"
    else:
        message = "".join(traceback.format_exception_only(error)).strip()
    lines.append(shorten(message, 1500))
    if isinstance(error, PermissionError | socket.gaierror) or isinstance(getattr(error, "reason", None), OSError):
        lines.append("Code has no network, and no files beyond its current folder. Get data with extract_data.")
    elif isinstance(error, FileNotFoundError):
        lines.append("Tables are not files. Write numbers that you have already into the code, or use extract_data.")
    return "\n".join(lines)


def no_input(prompt: object = "") -> NoReturn:
    raise EOFError("input() has nobody to read from. Put the value in the code, or ask the user first.")


@contextlib.contextmanager
def printing_to(output: int) -> Iterator[None]:
    """Each step gets working outputs, whatever an earlier one closed or redirected."""
    os.dup2(output, 1)
    os.dup2(output, 2)
    stream = os.fdopen(1, "w", buffering=1, encoding="utf-8", errors="backslashreplace", closefd=False)
    sys.stdout = sys.stderr = stream
    try:
        yield
    finally:
        with contextlib.suppress(OSError, ValueError):
            stream.flush()
