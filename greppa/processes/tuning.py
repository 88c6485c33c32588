"""The interpreter's settings for a process in which tokens must not wait behind other work."""

import gc
import sys

# A token needs the interpreter's lock several times, and by default waits 5 ms for each busy thread.
SWITCH_SECONDS = 0.001
# By default, young objects are collected several times during a single query.
YOUNG_OBJECTS = 20_000


def collect_less_often() -> None:
    """Call before the code is loaded, which it makes a sixth quicker."""
    gc.set_threshold(YOUNG_OBJECTS)


def favour_latency() -> None:
    """Call once the code is loaded: a full collection would otherwise stall everything while it walks it."""
    gc.freeze()
    sys.setswitchinterval(SWITCH_SECONDS)
