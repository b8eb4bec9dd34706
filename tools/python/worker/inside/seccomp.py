"""A seccomp filter, for what Landlock doesn't cover: sockets, other processes, and the attributes of files."""

import ctypes
import errno
import os
import struct

from iquery.tools.python.worker.inside import kernel, syscalls

ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}  # In the order of the numbers in `syscalls`.

Instruction = tuple[int, int, int, int]  # Operation, how far to jump if true and if false, operand.

_LOAD, _AND, _IF_EQUAL, _IF_ABOVE, _IF_ANY_BIT, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # Offsets in the kernel's record of a call.
_ALLOW: Instruction = (_RETURN, 0, 0, 0x7FFF0000)
_FILTER_MODE = 2

_NEW_NAMESPACES = 0x7E020000
_SET_SIGNAL_OWNER = (8, 15)  # F_SETOWN and F_SETOWN_EX, by which a pipe could signal any process.
_SET_LEASE = 1024
_HARMLESS_IOCTLS = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)  # Is it a terminal; blocking; close on exec.


def install(*, signals_are_scoped: bool) -> None:
    instructions = program(os.uname().machine, None if signals_are_scoped else os.getpid())
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in instructions))
    header = struct.pack("HP", len(instructions), ctypes.addressof(code))
    kernel.prctl(kernel.SET_SECCOMP, _FILTER_MODE, ctypes.c_char_p(header))


def program(machine: str, only_signal: int | None) -> list[Instruction]:
    """`only_signal` is the one process that may be signalled, where Landlock is too old to see to that."""
    verdicts = {
        **{name: [_fail(errno.EPERM)] for name in syscalls.FORBIDDEN},
        **{name: [_fail(0)] for name in syscalls.IGNORED},
        **{name: [_fail(errno.EOPNOTSUPP)] for name in syscalls.UNSUPPORTED},
        **{name: [_fail(errno.ENOSYS)] for name in syscalls.MISSING},
        "open": _no_emptying_by_a_reader(1),
        "openat": _no_emptying_by_a_reader(2),
        "clone": [_argument(0), (_IF_ANY_BIT, 0, 1, _NEW_NAMESPACES), _fail(errno.EPERM), _ALLOW],
        "ioctl": _choose(1, _HARMLESS_IOCTLS, _ALLOW, _fail(errno.ENOTTY)),
        "fcntl": _choose(1, (*_SET_SIGNAL_OWNER, _SET_LEASE), _fail(errno.EPERM), _ALLOW),
        "prlimit64": _choose(0, (0,), _ALLOW, _fail(errno.EPERM)),
        "sched_setaffinity": _choose(0, (0,), _ALLOW, _fail(errno.EPERM)),
    }
    if only_signal is not None:
        for name in ("kill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"):
            verdicts[name] = _choose(0, (only_signal,), _ALLOW, _fail(errno.EPERM))

    numbers = syscalls.FORBIDDEN | syscalls.IGNORED | syscalls.UNSUPPORTED | syscalls.MISSING | syscalls.BY_ARGUMENT
    instructions = [
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_IF_EQUAL, 1, 0, ARCHITECTURES[machine]),  # A 32-bit call has other numbers.
        _fail(errno.ENOSYS),
        (_LOAD, 0, 0, _NUMBER),
        (_IF_ABOVE, 0, 1, syscalls.NEWEST_KNOWN),
        _fail(errno.ENOSYS),
    ]
    for name, verdict in verdicts.items():
        if (number := numbers[name][list(ARCHITECTURES).index(machine)]) is not None:
            instructions += [(_IF_EQUAL, 0, len(verdict), number), *verdict]
    return [*instructions, _ALLOW]


def _fail(number: int) -> Instruction:
    return (_RETURN, 0, 0, 0x00050000 | number)


def _argument(position: int) -> Instruction:
    return (_LOAD, 0, 0, _ARGUMENTS + 8 * position)


def _choose(position: int, values: tuple[int, ...], listed: Instruction, other: Instruction) -> list[Instruction]:
    tests = [(_IF_EQUAL, len(values) - index, 0, value) for index, value in enumerate(values)]
    return [_argument(position), *tests, other, listed]


def _no_emptying_by_a_reader(position: int) -> list[Instruction]:
    """Before its version 3, Landlock lets O_TRUNC empty a file that is opened for reading, or for no access."""
    tests = [(_IF_EQUAL, 2, 0, os.O_TRUNC | os.O_RDONLY), (_IF_EQUAL, 1, 0, os.O_TRUNC | os.O_ACCMODE)]
    return [_argument(position), (_AND, 0, 0, os.O_TRUNC | os.O_ACCMODE), *tests, _ALLOW, _fail(errno.EACCES)]
