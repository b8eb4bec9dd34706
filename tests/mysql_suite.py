"""
Install Oracle's MySQL from conda-forge, start it on loopback, and run on it the tests that otherwise meet MariaDB.

    python tests/mysql_suite.py VERSION [more pytest arguments]

Needs micromamba. The install is kept in the user's cache folder. Without paths, the engine's own tests run.
"""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pymysql
from platformdirs import user_cache_path

TESTS = Path(__file__).parent
ENGINE_TESTS = ["data/sources", "data/catalog", "data/test_demo.py", "tools/sql", "tools/python/test_extract.py"]
START_SECONDS = 120


def install(version):
    """The server's program."""
    prefix = user_cache_path("iquery-mysql") / version
    if not (prefix / "bin" / "mysqld").exists():
        if not shutil.which("micromamba"):
            sys.exit("micromamba is needed to install MySQL: https://mamba.readthedocs.io")
        package = "mysql" if version.startswith("5") else "mysql-server"
        command = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", f"{package}={version}"]
        subprocess.run(command, check=True)
    return prefix / "bin" / "mysqld"


def is_ready(port):
    with suppress(pymysql.OperationalError), pymysql.connect(host="127.0.0.1", port=port, user="root"):
        return True
    return False


@contextmanager
def running_mysql(version):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        command = [install(version), "--no-defaults", f"--user={getpass.getuser()}", f"--datadir={folder}/data"]
        command += ["--innodb-flush-method=nosync", "--innodb-doublewrite=0", "--skip-log-bin"]  # Nothing must last.
        subprocess.run([*command, "--initialize-insecure"], stderr=log, check=True)
        command += [f"--port={port}", "--bind-address=127.0.0.1", f"--socket={folder}/socket", "--loose-mysqlx=0"]
        with subprocess.Popen(command, stderr=log) as process:
            try:
                deadline = time.monotonic() + START_SECONDS
                while not is_ready(port):
                    if process.poll() is not None or time.monotonic() > deadline:
                        sys.exit(f"MySQL did not start:\n{Path(folder, 'log').read_text()[-3000:]}")
                    time.sleep(0.2)
                yield port
            finally:
                process.kill()


def main(version, *arguments):
    paths = [] if any(Path(each).exists() for each in arguments) else [TESTS / path for path in ENGINE_TESTS]
    with running_mysql(version) as port:
        server = {"TEST_MYSQL_PORT": str(port), "TEST_MYSQL_USER": "root"}
        command = [sys.executable, "-m", "pytest", "-m", "mysql", *paths, *arguments]
        return subprocess.run(command, env=os.environ | server).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
