"""Write the bytecode that a confined worker can't.

Some installers (uv, for one) leave compiling to the first import. Only workers import matplotlib or scikit-learn,
so without this every worker would compile them anew, for seconds.
"""

import os
import py_compile
import sys
from contextlib import suppress
from pathlib import Path

from iquery.events import Progress
from iquery.tools.python.worker import access

_MOST = 3000


def compile_libraries(sources: list[str], progress: Progress) -> None:
    """The worker named `sources`, so only installed files are touched. Compiling runs none of their code."""
    if sys.dont_write_bytecode or not sources:
        return
    roots = access.import_folders()
    progress("Preparing Python's libraries, this once", None)
    for source in sources[:_MOST]:
        with suppress(OSError, ValueError):
            path = Path(source).resolve()
            if path.suffix == ".py" and any(map(path.is_relative_to, roots)) and os.access(path.parent, os.W_OK):
                py_compile.compile(str(path), quiet=2)
