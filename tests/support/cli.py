"""Run the command in a process of its own, as a person's script would."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.forks import fork_context

IQUERY = str(Path(sys.executable).with_name("iquery"))


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def iquery(*args, env=None, stdin=""):
    """Forked, to spare seconds of imports. It starts afresh where `env` has a say in how Python starts."""
    argv, environment = [IQUERY, *map(str, args)], {**os.environ, **(env or {})}
    if any(not name.startswith(("IQUERY_", "OPENAI_")) for name in env or ()):
        done = subprocess.run(argv, input=stdin, capture_output=True, text=True, env=environment)
        run = Run(done.returncode, done.stdout, done.stderr)
    else:
        with tempfile.TemporaryDirectory() as folder:
            streams = [Path(folder, name) for name in ("in", "out", "err")]
            streams[0].write_text(stdin)
            process = fork_context().Process(target=_main, args=(argv, environment, streams))
            process.start()
            process.join()
            run = Run(process.exitcode, streams[1].read_text(), streams[2].read_text())
    assert "Traceback (most recent call last)" not in run.err, run.err
    return run


def _main(argv, environment, streams):
    from iquery.app.cli import main

    for number, (path, mode) in enumerate(zip(streams, "rww", strict=True)):
        with path.open(mode) as file:
            os.dup2(file.fileno(), number)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv, sys.stdin = argv, os.fdopen(0)
    main()
