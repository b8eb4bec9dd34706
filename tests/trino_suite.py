"""
Install Trino from conda-forge, start it on loopback, and run the engines' conformance suite on it.

    python tests/trino_suite.py [more pytest arguments]

Needs micromamba. The install (a 750 MB download) is kept in the user's cache folder, or in TEST_TRINO_PREFIX.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

PREFIX = Path(os.environ.get("TEST_TRINO_PREFIX") or user_cache_path("iquery-trino"))
START_SECONDS = 300


def install():
    """The server's folder."""
    if not (PREFIX / "bin" / "java").exists():
        if not shutil.which("micromamba"):
            sys.exit("micromamba is needed to install Trino: https://mamba.readthedocs.io")
        subprocess.run(["micromamba", "create", "-y", "-p", PREFIX, "-c", "conda-forge", "trino-server"], check=True)
    return next(PREFIX.rglob("plugin/memory")).parents[1]


def configure(folder, server, port):
    (folder / "etc" / "catalog").mkdir(parents=True)
    (folder / "etc" / "catalog" / "memory.properties").write_text("connector.name=memory\n")
    (folder / "plugin").mkdir()
    (folder / "plugin" / "memory").symlink_to(server / "plugin" / "memory")  # Loading all of them takes minutes.
    settings = {
        "coordinator": "true",
        "node.environment": "test",
        "node.bind-ip": "127.0.0.1",
        "node.internal-address": "127.0.0.1",
        "http-server.http.port": port,
        "discovery.uri": f"http://127.0.0.1:{port}",
    }
    (folder / "etc" / "config.properties").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))


def is_ready(port):
    with suppress(OSError, ValueError), urllib.request.urlopen(f"http://127.0.0.1:{port}/v1/info", timeout=5) as reply:
        return not json.load(reply)["starting"]
    return False


@contextmanager
def running_trino():
    server = install()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as name, Path(name, "log").open("w") as log:
        configure(Path(name), server, port)
        options = ["-Xmx2G", "-XX:TieredStopAtLevel=1", "-Djdk.attach.allowAttachSelf=true"]
        command = [PREFIX / "bin" / "java", *options, "-Dconfig=etc/config.properties", "-cp", server / "lib" / "*"]
        process = subprocess.Popen([*command, "io.trino.server.TrinoServer"], cwd=name, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + START_SECONDS
            while not is_ready(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"Trino did not start:\n{Path(name, 'log').read_text()[-3000:]}")
                time.sleep(1)
            yield port
        finally:
            process.kill()
            process.wait()


def main():
    suite = Path(__file__).parent / "data" / "sources" / "test_conformance.py"
    with running_trino() as port:
        command = [sys.executable, "-m", "pytest", "-m", "external", suite, *sys.argv[1:]]
        return subprocess.run(command, env={**os.environ, "TEST_TRINO_PORT": str(port)}).returncode


if __name__ == "__main__":
    sys.exit(main())
