"""Give up, for good, all that analysis code has no need of."""

import contextlib
import ctypes
import functools
import os
import struct
import sys

from iquery.tools.python.worker.inside import kernel, landlock, seccomp

_CAPABILITIES_VERSION = 0x20080522
_OVERRIDE_FILE_MODES = 1 << 1


@functools.cache
def obstacle() -> str | None:
    """Why this system can't confine a process, or None if it can."""
    if sys.platform != "linux":
        return "that needs Linux"
    if os.uname().machine not in seccomp.ARCHITECTURES or sys.maxsize < 2**32:
        return "that needs a 64-bit Python on x86_64 or aarch64"
    if not landlock.version():
        return "its kernel has no Landlock (Linux 5.13 or later, where it is switched on)"
    try:
        kernel.prctl(kernel.GET_SECCOMP)
    except OSError:
        return "its kernel has no seccomp"
    return None


def confine(readable: list[str], writable: list[str]) -> None:
    """Raises unless every part took hold. Only later threads are covered, so there must be no other yet."""
    abi = landlock.version()
    kernel.prctl(kernel.SET_NO_NEW_PRIVILEGES, 1)
    _drop_capabilities()
    landlock.restrict([*readable, "/proc/self"], [*writable, os.devnull], abi)
    seccomp.install(signals_are_scoped=abi >= landlock.SCOPES_SIGNALS)


def limit(memory: int) -> None:
    """Past these, Python raises MemoryError or OSError, which the worker survives."""
    if sys.platform == "win32":
        return
    import resource

    for kind, most in ((resource.RLIMIT_DATA, memory), (resource.RLIMIT_FSIZE, memory), (resource.RLIMIT_CORE, 0)):
        with contextlib.suppress(ValueError):  # The limit is lower already.
            resource.setrlimit(kind, (most, most))


def _drop_capabilities() -> None:
    """Root keeps one, to reach an installation that another user owns. Landlock binds it all the same."""
    header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITIES_VERSION, 0))
    held = ctypes.create_string_buffer(24)
    kernel.call("capget", header, held)
    kept = struct.unpack_from("I", held)[0] & _OVERRIDE_FILE_MODES
    kernel.call("capset", header, ctypes.c_char_p(struct.pack("6I", kept, kept, 0, 0, 0, 0)))
