"""Run the installed command as a person's script would."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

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
    done = subprocess.run(
        [IQUERY, *map(str, args)], input=stdin, capture_output=True, text=True, env={**os.environ, **(env or {})}
    )
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    return Run(done.returncode, done.stdout, done.stderr)
