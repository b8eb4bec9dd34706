"""The worker's entry: confine, then answer one line of JSON with another until iQuery hangs up."""

import json
import os
import sys
from typing import Any

from iquery.tools.python.worker.inside import confine, supervisor

END_OF_OUTPUT = b"\0iquery: end of output\0"


def main() -> None:
    setup = json.loads(sys.stdin.buffer.readline())
    supervisor.fork_worker(setup["owner"], setup["memory"])

    # The code gets an empty input, and both of its outputs go where errors do. Replies have a way of their own.
    requests, replies, output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), os.dup(2)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(output, 1)

    def send(reply: dict[str, Any]) -> None:
        os.write(output, END_OF_OUTPUT)
        replies.write(json.dumps(reply).encode() + b"\n")
        replies.flush()

    from iquery.tools.python.worker.inside.session import Interpreter

    if setup["confine"]:
        confine.confine(setup["readable"], setup["writable"])
    confine.limit(setup["memory"])
    sys.path[:] = [folder for folder in sys.path if os.path.realpath(folder) in setup["import_from"]]
    session = Interpreter(setup, output)
    send({"pid": os.getpid()})
    for line in requests:
        request = json.loads(line)
        send(getattr(session, request.pop("do"))(**request))
    os._exit(0)
