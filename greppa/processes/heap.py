"""Giving memory back to the system after a burst of work.

glibc gives each thread a heap of its own, and keeps each at the largest size that it ever had. The C
libraries of other systems are left as they are.
"""

import ctypes
import gc
import platform
import threading
import time

from celery import signals

# The number of that option of `mallopt`.
M_ARENA_MAX = -8
# Threads allocate mostly under the interpreter's lock, so more heaps would be no quicker.
HEAPS = 2
# During a burst, memory is given back no more often than this, and with at most this share of a core.
TRIM_SECONDS = 3
TRIM_SHARE = 0.02

_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def limit_heaps() -> None:
    """Call before a process starts its threads."""
    if _LIBC:
        _LIBC.mallopt(M_ARENA_MAX, HEAPS)


def trim_after_tasks(*, only_idle: bool = False) -> None:
    """A trim pauses every thread for up to a tenth of a second. `only_idle` skips it while tasks run."""
    if (libc := _LIBC) is None:
        return
    worked = threading.Event()
    running: set[int] = set()

    def trim() -> None:
        spent = 0.0
        while worked.wait():
            time.sleep(max(TRIM_SECONDS, spent / TRIM_SHARE))
            worked.clear()
            if only_idle and running:
                continue
            began = time.thread_time()
            gc.collect()
            libc.malloc_trim(0)
            spent = time.thread_time() - began

    def ended(**signal: object) -> None:
        running.discard(threading.get_ident())
        worked.set()

    signals.task_prerun.connect(lambda **_: running.add(threading.get_ident()), weak=False)
    signals.task_postrun.connect(ended, weak=False)
    threading.Thread(target=trim, name="trim", daemon=True).start()
