"""Pid files that cannot go stale.

A process and its children hold a lock on its file for as long as they live. A locked file therefore names
a process of ours, never a stranger that was later given the same id.
"""

import contextlib
import fcntl
import os
import signal
import time
from pathlib import Path

POLL_SECONDS = 0.05
# SIGKILL acts at once, except on a process that waits for the disk.
KILL_SECONDS = 5


def claim(path: Path, stop_signal: int) -> None:
    """Record this process, with a lock that survives `exec`."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    os.ftruncate(descriptor, 0)
    os.write(descriptor, f"{os.getpid()} {stop_signal:d}\n".encode())
    os.set_inheritable(descriptor, True)


def recorded(path: Path) -> int | None:
    """The process that claimed the file last, alive or not."""
    fields = path.read_text().split() if path.exists() else []
    return int(fields[0]) if fields else None


def end(path: Path, *, patience: float) -> None:
    """Ask the file's holder to stop, and after `patience` seconds kill it and its children."""
    if not is_held(path) or not (fields := path.read_text().split()):
        return
    pid, stop_signal = map(int, fields)
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, stop_signal)
        _wait_for_release(path, patience)
    if is_held(path):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
        _wait_for_release(path, KILL_SECONDS)


def is_held(path: Path) -> bool:
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


def _wait_for_release(path: Path, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while is_held(path) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
