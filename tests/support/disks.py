"""A disk that fills up. Each kind changes its whole process, so it is used in a child."""

import ctypes
import os
import resource
from contextlib import contextmanager
from pathlib import Path

from iquery.errors import IQueryError
from support import load

_NEW_USER_AND_MOUNT_SPACES = 0x10000000 | 0x00020000


def mount_small_disk(folder):
    """A tmpfs that this process alone sees, and that ends with it. False where the system allows none."""
    libc, user, group = ctypes.CDLL(None), os.getuid(), os.getgid()
    if not hasattr(libc, "unshare") or libc.unshare(_NEW_USER_AND_MOUNT_SPACES):
        return False
    try:
        for name, text in {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}.items():
            Path("/proc/self", name).write_text(text)
    except OSError:
        return False
    return libc.mount(b"tmpfs", bytes(folder), b"tmpfs", 0, b"size=16m") == 0


@contextmanager
def filled(folder, free):
    ballast, disk = folder / "ballast", os.statvfs(folder)
    ballast.write_bytes(bytes(disk.f_bavail * disk.f_frsize - free))
    yield
    ballast.unlink()


@contextmanager
def limited(folder, free):
    """No file may grow past `free` bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (free, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_FSIZE, before)


def ask_on_full_disks(options, question, amounts_free):
    """For each amount, on a thread that has a turn: what the user was told, and the thread once there is space."""
    home, outcomes = options["home"], []
    home.mkdir()
    full = filled if mount_small_disk(home) else limited
    for free in amounts_free:
        thread = f"t{free}"
        with load.open_agent(options) as agent:
            earlier = agent.ask("Job before", thread)
        with load.open_agent(options) as agent:
            with full(home, free):
                try:
                    told = agent.ask(question, thread).answer
                except IQueryError as error:
                    told = str(error)
                except Exception as error:
                    told = error
            load.carry_on(agent, thread, question)
            outcomes.append((told, earlier, agent.thread(thread).turns))
    return outcomes
