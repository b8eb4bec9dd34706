"""Linux system calls that Python doesn't wrap."""

import ctypes
import functools
import os
from typing import Any

SET_PARENT_DEATH_SIGNAL, GET_SECCOMP, SET_SECCOMP, SET_CHILD_SUBREAPER, SET_NO_NEW_PRIVILEGES = 1, 21, 22, 36, 38


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: Any) -> int:
    widened = [ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments]
    result: int = getattr(_libc(), function)(*widened)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}({arguments[0]}): {os.strerror(ctypes.get_errno())}")
    return result


def syscall(number: int, *arguments: Any) -> int:
    return call("syscall", number, *arguments)


def prctl(option: int, first: int = 0, second: Any = 0) -> int:
    return call("prctl", option, first, second, 0, 0)
