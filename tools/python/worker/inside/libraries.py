"""`pd`, `np` and `plt` without an import, and good defaults for each, at no cost to code that doesn't use them."""

import contextlib
import importlib
import importlib.abc
import importlib.util
import logging
import os
import re
import sys
import warnings
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

from iquery.tools.python.worker.inside import merges
from iquery.tools.python.worker.inside.dollars import keep_dollars

PROVIDED = {"pd": "pandas", "np": "numpy", "plt": "matplotlib.pyplot"}

_CHINESE_FONT = "Noto Sans CJK SC"
_SLOW_IMPORT = re.compile(
    r"^(?:from|import) +((?:matplotlib|numpy|pandas|pyarrow|scipy|seaborn|sklearn|statsmodels)\b[\w.]*)", re.MULTILINE
)
_DRAWS = re.compile(r"\.(?:plot|hist|boxplot)\b")
_seen: set[str] = set()


def provide(code: str, names: dict[str, Any]) -> None:
    for name, module in PROVIDED.items():
        if name not in names and re.search(rf"\b{name}\b", code):
            names[name] = importlib.import_module(module)
    for module in _SLOW_IMPORT.findall(code) + ([PROVIDED["plt"]] if _DRAWS.search(code) else []):
        with contextlib.suppress(Exception):  # The code's own import will report it, at its line.
            importlib.import_module(module)


def uncompiled() -> list[str]:
    """Newly imported sources that have no bytecode on disk. The worker can't write it; iQuery can."""
    fresh = [module for name, module in list(sys.modules.items()) if name not in _seen]
    _seen.update(sys.modules)
    specs = (vars(module).get("__spec__") for module in fresh if isinstance(module, type(sys)))
    return [spec.origin for spec in specs if spec and spec.cached and not Path(spec.cached).exists()]


def configure_on_import(watch_figures: Callable[[Any], None]) -> None:
    hooks = {
        "numpy": lambda numpy: numpy.set_printoptions(legacy="1.25", suppress=True),  # 2.5, not np.float64(2.5)
        "pandas": _configure_pandas,
        "matplotlib.font_manager": _configure_fonts,
        "matplotlib.text": keep_dollars,
        "matplotlib.figure": watch_figures,
        "matplotlib.pyplot": _configure_pyplot,
    }
    sys.meta_path.insert(0, _AfterImport(hooks))
    warnings.formatwarning = lambda message, category, *_, **__: f"{category.__name__}: {message}\n"


class _AfterImport(importlib.abc.MetaPathFinder):
    def __init__(self, hooks: dict[str, Callable[[Any], None]]) -> None:
        self._hooks = hooks

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._hooks:
            return None
        spec: Any = importlib.machinery.PathFinder.find_spec(name, path)
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_configure(module: Any) -> None:
            execute(module)
            self._hooks[name](module)

        spec.loader.exec_module = execute_and_configure
        return spec  # type: ignore[no-any-return]


def _configure_pandas(pandas: Any) -> None:
    merges.watch(pandas)
    options = {"width": 200, "max_columns": 40, "max_rows": 100, "min_rows": 20, "max_colwidth": 100}
    for option, value in {**options, "float_format": _float_text}.items():
        pandas.set_option(f"display.{option}", value)


def _float_text(value: float) -> str:
    """pandas would write a total as 1.605617e+07, and the answer would quote a figure that has lost its digits."""
    return repr(round(float(value), 6)) if abs(value) >= 0.1 else f"{value:.6g}" if value else "0.0"


def _configure_fonts(font_manager: Any) -> None:
    from noto_cjk_sans_otc import FONT_PATH

    # It was set for the import alone, which then lists matplotlib's own fonts and doesn't search the system.
    os.environ.pop("MPL_IGNORE_SYSTEM_FONTS", None)
    logging.getLogger(font_manager.__name__).setLevel(logging.ERROR)
    manager = font_manager.fontManager
    manager.addfont(str(FONT_PATH))
    chinese = manager.findfont(font_manager.FontProperties(family=[_CHINESE_FONT]))
    find = manager._find_fonts_by_props
    # A setting wouldn't last: seaborn's themes replace the list of fonts, and so does code that asks for SimHei.
    manager._find_fonts_by_props = lambda *args, **options: [*find(*args, **options), chinese]


def _configure_pyplot(pyplot: Any) -> None:
    def show(*args: Any, **options: Any) -> None:
        """As in a notebook, what is drawn next goes on a new figure. Closed figures are saved like open ones."""
        pyplot.close("all")

    pyplot.show = show
