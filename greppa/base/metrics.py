"""Metrics are kept in Redis, so that any web process reports for all processes on all machines."""

import os
import socket
from contextlib import suppress

from redis import RedisError

from greppa.base import redis

BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, float("inf"))
# A process that has not reported for this long is taken to be gone.
GAUGE_SECONDS = 120


def count(name: str, amount: int = 1) -> None:
    with suppress(RedisError):
        redis.client().hincrby("metrics:counters", name, amount)


def observe(name: str, seconds: float) -> None:
    bucket = next(bound for bound in BUCKETS if seconds <= bound)
    with suppress(RedisError), redis.client().pipeline() as pipe:
        pipe.hincrby("metrics:timings", f"{name} {bucket}", 1)
        pipe.hincrbyfloat("metrics:timings", f"{name} sum", seconds)
        pipe.execute()


def gauges(**values: float) -> None:
    """This process's current values."""
    key = f"metrics:gauges:{socket.gethostname()}:{os.getpid()}"
    with suppress(RedisError), redis.client().pipeline() as pipe:
        for name, value in values.items():
            pipe.hset(key, name, str(value))
        pipe.expire(key, GAUGE_SECONDS)
        pipe.execute()
