"""Metrics are kept in Redis, so that any web process reports for all processes on all machines."""

import os
import socket
from contextlib import suppress
from typing import cast

from redis import RedisError

from greppa.base import redis

BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, float("inf"))
# A process that has not reported for this long is taken to be gone.
GAUGE_SECONDS = 120


def process_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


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
    key = f"metrics:gauges:{process_name(os.getpid())}"
    with suppress(RedisError), redis.client().pipeline() as pipe:
        for name, value in values.items():
            pipe.hset(key, name, str(value))
        pipe.expire(key, GAUGE_SECONDS)
        pipe.execute()


def read_counters() -> dict[str, int]:
    return {name: int(value) for name, value in _read("metrics:counters").items()}


def read_timings() -> dict[str, tuple[list[int], float]]:
    """For each name, how many fell in each of BUCKETS, and their sum."""
    fields = _read("metrics:timings")
    names = {field.partition(" ")[0] for field in fields}
    return {
        name: ([int(fields.get(f"{name} {bound}", 0)) for bound in BUCKETS], float(fields[f"{name} sum"]))
        for name in names
    }


def read_gauges(process: str) -> dict[str, float]:
    return {name: float(value) for name, value in _read(f"metrics:gauges:{process}").items()}


def _read(key: str) -> dict[str, str]:
    return cast(dict[str, str], redis.client().hgetall(key))
