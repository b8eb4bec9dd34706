"""What runs in a contender's process: a question a line in, an answer and its cost a line out."""

import json
import socket
import sys
import time


def serve(start):
    """`start(**options)` builds the contender, and returns its `ask(question, thread)`."""
    _stay_on_loopback()
    replies, sys.stdout = sys.stdout, sys.stderr
    ask = start(**json.loads(sys.argv[1]))
    for line in sys.stdin:
        asked = json.loads(line)
        cpu, wall = time.process_time(), time.perf_counter()
        answer = ask(**asked)
        cost = {"cpu": time.process_time() - cpu, "wall": time.perf_counter() - wall}
        print(json.dumps({"answer": answer, **cost}), file=replies, flush=True)


def _stay_on_loopback():
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *args, **options):
        if host != "127.0.0.1":
            raise OSError(f"the benchmark stays on loopback, and {host} is not")
        return resolve(host, *args, **options)

    socket.getaddrinfo = resolve_loopback
