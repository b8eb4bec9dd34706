"""Processes that start in milliseconds, from a parent that has done the imports."""

import multiprocessing
import multiprocessing.forkserver
import os
from functools import cache
from unittest.mock import patch

from support.needs import ROOT

_LAZY = ["jsonschema", "iquery.app.cli", "iquery.tools.custom.binding", "iquery.tools.python.worker.workspace"]


@cache
def fork_context():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pytest", "support.load", "support.cli", *_LAZY, "support.warm"])
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("IQUERY_", "OPENAI_"))}
    with patch.dict(os.environ, {**clean, "PYTHONPATH": str(ROOT / "tests")}, clear=True):
        multiprocessing.forkserver.ensure_running()
    return context
