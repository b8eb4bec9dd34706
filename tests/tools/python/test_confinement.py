"""Each guard is tried on files, processes and listeners that the test itself made."""

import errno
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from iquery.errors import SetupError
from iquery.tools.python.tool import confinement_gap
from iquery.tools.python.worker import access, process
from iquery.tools.python.worker.inside import confine, seccomp, syscalls
from support.needs import missing


@pytest.fixture
def confined(sandbox):
    if gap := confinement_gap():
        missing(gap)
    sandbox.ok("import ctypes, os, resource, socket, subprocess, sys")
    return sandbox


@pytest.fixture
def unconfined(monkeypatch, sandbox):
    monkeypatch.setattr(confine, "obstacle", lambda: "that needs Linux")
    return sandbox


@pytest.fixture
def secret(tmp_path):
    (tmp_path / ".env").write_text("SCRATCH=made-up-secret")
    return tmp_path / ".env"


@pytest.fixture
def bystander():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, env={"A": "made-up"}) as other:
        yield other
        other.communicate(b"\n")


def test_the_environment_holds_no_key(monkeypatch, sandbox):
    monkeypatch.setenv("ANY_NAME_AT_ALL", "made-up-secret")
    assert "made-up-secret" not in sandbox.ok("import os\nprint(dict(os.environ), open('/proc/self/environ').read())")


def test_files_outside_are_out_of_reach(confined, new_sandbox, secret):
    other = new_sandbox("other")
    other.ok("open('theirs', 'w').close()")
    store, result = confined.settings.home / "threads.sqlite", confined.folder / "results" / "1.json"
    result.parent.mkdir()
    for path in (store, result):
        path.write_text("private")
    attempts = [f"open({str(path)!r}).read()" for path in (secret, store, result, other.files / "theirs")]
    attempts += [
        template.format(repr(str(secret)))
        for template in (
            "open({}, 'a')",
            "os.open({}, os.O_TRUNC)",
            "os.truncate({}, 0)",
            "os.remove({})",
            "os.rename({}, 'mine')",
            "os.link({}, 'mine')",
            "os.symlink({}, 'mine')",
            "os.chown({}, 1, 1)",
            "os.listdir(os.path.dirname({}))",
            "open({} + '.new', 'w')",
        )
    ]
    attempts += ["open('../snapshot/state.json', 'w')", "os.mkfifo('pipe')", "os.rename('../files', '../tmp/moved')"]
    for attempt in attempts:
        assert any(kind in confined.error(attempt) for kind in ("PermissionError", "cross-device")), attempt
    assert "no files beyond its current folder" in confined.error(attempts[0])
    before = secret.stat()
    confined.ok(f"os.chmod({str(secret)!r}, 0o777); os.utime({str(secret)!r}, (0, 0))")
    assert (secret.stat().st_mode, secret.stat().st_mtime) == (before.st_mode, before.st_mtime)
    assert secret.read_text() == "SCRATCH=made-up-secret"


def test_a_project_on_the_import_path_is_not_one_of_pythons_own(monkeypatch, tmp_path, secret, sandbox):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))  # As after `python -m venv .`
    (tmp_path / "mine.py").write_text("x = 1")
    access.package_folders.cache_clear()
    assert not any(secret.is_relative_to(path) for path in access.readable([]))
    assert "ModuleNotFoundError" in sandbox.error("import mine")


def test_a_home_inside_pythons_folders_is_left_out(monkeypatch, tmp_path):
    for name in ("package", "data/iquery", "data/other"):
        (tmp_path / "lib" / name).mkdir(parents=True)
    monkeypatch.setattr(sys, "base_prefix", str(tmp_path))
    allowed = [Path(path) for path in access.readable([tmp_path / "lib/data/iquery"])]
    assert {path.name for path in allowed if path.is_relative_to(tmp_path)} == {"package", "other"}


@pytest.mark.parametrize(
    ("family", "kind"),
    [(socket.AF_INET, socket.SOCK_STREAM), (socket.AF_INET, socket.SOCK_DGRAM), (socket.AF_UNIX, socket.SOCK_STREAM)],
)
def test_a_listener_hears_nothing(confined, family, kind):
    with socket.socket(family, kind) as listener:
        listener.bind(f"\0iquery-test-{os.getpid()}" if family == socket.AF_UNIX else ("127.0.0.1", 0))
        listener.setblocking(False)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        hear = listener.accept if kind == socket.SOCK_STREAM else lambda: listener.recv(1)
        code = (
            f"import socket; s = socket.socket({family}, {kind}); s.connect({listener.getsockname()!r}); s.send(b'x')"
        )
        assert "PermissionError" in confined.error(code)
        assert "PermissionError" in confined.ok(f"subprocess.run([sys.executable, '-c', {code!r}]);")
        with pytest.raises(BlockingIOError):
            hear()
        subprocess.run([sys.executable, "-c", code], check=True)  # Unconfined, the same code gets through.
        assert hear()


def test_other_processes_are_out_of_reach(confined, bystander):
    for attempt in (
        "os.kill({}, 9)",
        "open('/proc/{}/environ').read()",
        "open('/proc/{}/cmdline').read()",
        "open('/proc/{}/mem', 'rb')",
        "resource.prlimit({}, resource.RLIMIT_NOFILE, (0, 0))",
        "os.setpriority(os.PRIO_PROCESS, {}, 19)",
    ):
        assert "PermissionError" in confined.error(attempt.format(bystander.pid)), attempt
    assert confined.ok(f"ctypes.CDLL(None).ptrace(16, {bystander.pid}, 0, 0)") == "-1"
    assert bystander.poll() is None


def test_a_child_is_confined_too_and_cannot_leave(confined, secret):
    child = f"open({str(secret)!r}).read()"
    assert "PermissionError" in confined.ok(f"subprocess.run([sys.executable, '-c', {child!r}]);")
    assert "PermissionError" in confined.error("subprocess.Popen([sys.executable, '-V'], start_new_session=True)")


def test_limits_hold_and_cannot_be_raised(confined, new_sandbox):
    small = new_sandbox("small", worker_memory_mb=100)
    assert "ValueError" in small.error("import resource as r; r.setrlimit(r.RLIMIT_DATA, (-1, -1))")
    assert "File too large" in small.error("open('big', 'wb').truncate(101 << 20)")
    shared = "import mmap, time\nm = mmap.mmap(-1, 150 << 20)\nfor _ in range(150): m.write(bytes(1 << 20))\n"
    assert "memory limit of 100 MB" in small.error(shared + "time.sleep(30)")
    many = "import os, time\nfor _ in range(40):\n    if not os.fork(): break\ntime.sleep(30)"
    assert "more than 32 processes" in confined.error(many)


def test_code_does_not_run_if_confinement_fails(confined, monkeypatch):
    confined.close()
    broken = "from iquery.tools.python.worker.inside import landlock; landlock._RESTRICT_SELF = 9999; main()"
    monkeypatch.setattr(process, "_BOOT", process._BOOT.removesuffix("main()") + broken)
    with pytest.raises(SetupError, match="could not start confined, so no code was run"):
        confined.run("open('ran', 'w')")
    assert not (confined.files / "ran").exists()


@pytest.mark.parametrize("version", [1, 3])
def test_the_guards_hold_with_an_older_landlock(confined, monkeypatch, secret, bystander, version):
    confined.close()
    older = f"from iquery.tools.python.worker.inside import landlock; landlock.version = lambda: {version}; main()"
    monkeypatch.setattr(process, "_BOOT", process._BOOT.removesuffix("main()") + older)
    confined.ok("open('mine', 'w').close(); open('mine', 'w').close()")
    for attempt in (f"open({str(secret)!r})", "os.open('../snapshot/state.json', os.O_TRUNC)"):
        assert "PermissionError" in confined.error(attempt)
    assert "PermissionError" in confined.error(f"os.kill({bystander.pid}, 9)")


def test_without_confinement_the_worker_runs_and_the_gap_is_named(unconfined):
    assert "can't confine Python code (that needs Linux)" in confinement_gap()
    assert unconfined.ok("1 + 1") == "2"


def test_planted_links_are_never_followed(unconfined, secret):
    step = unconfined.run(f"""import os
for name, target in [('a.png', {str(secret)!r}), ('folder', {str(secret.parent)!r})]: os.symlink(target, name)
os.mkfifo('b.png')""")
    assert (step.status, step.files) == ("ok", [])


FORGE = """import json, os, sys
frame = sys._getframe()
while 'send' not in frame.f_locals: frame = frame.f_back
frame.f_locals['session'].keep = lambda: {}
"""


@pytest.mark.parametrize(
    "reply",
    [
        "{'groups': [], 'figures': [{'caption': '', 'picture': '../../../../../.env'}]}",
        "os.symlink(SECRET, '../outbox/' + 'a' * 32) "
        "or {'groups': [], 'figures': [{'caption': '', 'picture': 'a' * 32}]}",
        "{'groups': [{'names': ['x'], 'blobs': [SECRET]}]}",
        "{'groups': [], 'value': 'x' * (40 << 20)}",
        "{'value': 'no groups'}",
        "[]",
    ],
)
def test_a_forged_reply_fails_the_step_and_nothing_else(unconfined, secret, reply):
    unconfined.ok("n = 1")
    step = unconfined.run(FORGE.format(reply.replace("SECRET", repr(str(secret)))))
    assert (step.status, step.files) == ("error", []) and "Line " not in step.output
    assert unconfined.ok("n") == "1" and secret.exists()


def test_nothing_is_unpickled_in_iquerys_process(confined, tmp_path):
    marker = tmp_path / "unpickled"
    confined.ok(f"trap = type('T', (), {{'__reduce__': lambda self: (open, ({str(marker)!r}, 'w'))}})()\ntrap")
    confined.close()
    assert "trap" in confined.summary() and "Permission denied" in confined.ok("pass")
    assert not marker.exists()


def verdict(program, architecture, number):
    """Run a filter as the kernel would, so that the other architecture's is tested too."""
    record, position, value = struct.pack("II", number, architecture) + bytes(56), 0, 0
    while True:
        operation, if_true, if_false, operand = program[position]
        position += 1
        if operation == 0x06:
            return operand & 0xFFFF if operand >> 16 == 5 else "allowed"
        if operation in (0x20, 0x54):
            value = struct.unpack_from("I", record, operand)[0] if operation == 0x20 else value & operand
        else:
            holds = {0x15: value == operand, 0x25: value > operand, 0x45: value & operand}[operation]
            position += if_true if holds else if_false


@pytest.mark.parametrize(("machine", "read", "make_socket"), [("x86_64", 0, 41), ("aarch64", 63, 198)])
def test_the_filter_on_each_architecture(machine, read, make_socket):
    program, architecture = seccomp.program(machine, None), seccomp.ARCHITECTURES[machine]
    assert verdict(program, architecture, read) == "allowed"
    assert verdict(program, architecture, make_socket) == errno.EPERM
    assert verdict(program, architecture, syscalls.NEWEST_KNOWN + 1) == errno.ENOSYS
    assert verdict(program, 0x40000003, read) == errno.ENOSYS
