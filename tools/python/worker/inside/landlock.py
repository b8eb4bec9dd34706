"""Landlock: which files this process and its children may touch. It needs no privilege."""

import ctypes
import os
import stat
import struct
from collections.abc import Iterable

from iquery.tools.python.worker.inside.kernel import syscall

SCOPES_SIGNALS = 6  # The first version that keeps signals inside the confined processes.

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # The same on every architecture.
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << bit for bit in range(6))
_MAKE_DIR, _MAKE_FILE, _MOVE, _TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14
_OF_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_READ = _READ_FILE | _READ_DIR
# Symbolic links, pipes and devices are left out, so a path in the folder can only ever mean a file in the folder.
_WRITE = _READ | _WRITE_FILE | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _MOVE | _TRUNCATE
_RIGHTS_IN_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}
_SOCKET_AND_SIGNAL_SCOPES = 0b11
_PATH_BENEATH = 1


def version() -> int:
    """The kernel's version of Landlock, or 0 where it is missing or switched off."""
    try:
        return syscall(_CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def restrict(readable: Iterable[str], writable: Iterable[str], abi: int) -> None:
    handled = (1 << _RIGHTS_IN_VERSION.get(abi, 16)) - 1
    attributes = struct.pack("QQQ", handled, 0, _SOCKET_AND_SIGNAL_SCOPES if abi >= SCOPES_SIGNALS else 0)
    ruleset = syscall(_CREATE_RULESET, ctypes.c_char_p(attributes), len(attributes), 0)
    try:
        for path in readable:
            _allow(ruleset, path, _READ | _EXECUTE)
        for path in writable:
            _allow(ruleset, path, _WRITE & handled)
        syscall(_RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        target = os.open(path, os.O_PATH | os.O_CLOEXEC)
    except OSError:  # What this system lacks, or this user can't reach, needs no rule.
        return
    try:
        if not stat.S_ISDIR(os.fstat(target).st_mode):
            rights &= _OF_A_FILE
        syscall(_ADD_RULE, ruleset, _PATH_BENEATH, ctypes.c_char_p(struct.pack("=Qi", rights, target)), 0)
    finally:
        os.close(target)
