"""Threads outnumber connections, so a thread gives its connection back before it waits on anything else."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from asgiref.sync import sync_to_async
from django.db import connection

P = ParamSpec("P")
T = TypeVar("T")

# Channels would run every socket's queries on one thread.
_threads = ThreadPoolExecutor(8, thread_name_prefix="database")


def release_connection() -> None:
    """Returns this thread's connection to the pool. The next query borrows another."""
    if not connection.in_atomic_block:
        connection.close()


async def in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs blocking work for the event loop."""

    def run() -> T:
        try:
            return function(*args, **kwargs)
        finally:
            release_connection()

    return await sync_to_async(run, thread_sensitive=False, executor=_threads)()
