"""Which processes are alive, on any machine. Each says so in Redis, by Redis's clock, until it stops."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import cast

from redis import Redis, RedisError

from greppa.base import redis
from greppa.base.metrics import process_name

ROLES = ("web", "generation", "memory", "sweep")
BEAT_SECONDS = 1
# A process that misses this many seconds of beats is dead or frozen.
SILENCE_SECONDS = 8


def alive(client: Redis, role: str) -> list[str]:
    now, _ = client.time()
    return cast(list[str], client.zrangebyscore(_key(role), now - SILENCE_SECONDS, "+inf"))


@contextmanager
def present(role: str) -> Iterator[None]:
    name, leaving = process_name(os.getpid()), Event()

    def beat() -> None:
        client = redis.client()
        while not leaving.is_set():
            with suppress(RedisError):
                now, _ = client.time()
                client.zadd(_key(role), {name: now})
                client.zremrangebyscore(_key(role), "-inf", now - SILENCE_SECONDS - 1)
            leaving.wait(BEAT_SECONDS)
        with suppress(RedisError):
            client.zrem(_key(role), name)

    thread = Thread(target=beat, name="presence", daemon=True)
    thread.start()
    try:
        yield
    finally:
        leaving.set()
        thread.join()


def _key(role: str) -> str:
    return f"alive:{role}"
