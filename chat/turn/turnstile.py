"""A process prepares answers one after another. A hundred threads doing so at once take twice as long."""

import threading

# An answer that takes longer is waiting for something other than the processor, so the next goes ahead.
LONGEST_TURN = 0.05

_queue = threading.Lock()
_free = threading.Event()
_free.set()


def enter() -> None:
    with _queue:
        _free.wait(LONGEST_TURN)
        _free.clear()


def leave() -> None:
    """Lets the next one in. It only paces work, so a late or repeated call does no harm."""
    _free.set()
