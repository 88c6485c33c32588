"""Blocking work beside the event loop, and the database connection that it borrows.

Threads outnumber connections. A thread borrows one with its first query, and Django would let it keep that
until the response has been sent. Here it goes back as soon as the work ends: after a view, after each chunk
of a streamed response, and after each call of `in_thread`.
"""

from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar, cast

import psycopg
from asgiref.sync import sync_to_async
from django.db import InterfaceError, OperationalError, connection

P = ParamSpec("P")
T = TypeVar("T")

# What a query raises while Postgres is out of reach, and what its sender is told. Django lets
# psycopg's own errors through when it closes the cursor of an `iterator()`.
DATABASE_DOWN = (OperationalError, InterfaceError, psycopg.OperationalError, psycopg.InterfaceError)
NOT_ANSWERING = "The database is not answering. Try again shortly."

# Channels would run every socket's queries on one thread.
_threads = ThreadPoolExecutor(8, thread_name_prefix="database")


def first_row(sql: str, *values: object) -> tuple[Any, ...] | None:
    """For a query that every answer runs. The ORM would take several times as long as Postgres does."""
    with connection.cursor() as cursor:
        cursor.execute(sql, cast(Any, values))
        return cast(tuple[Any, ...] | None, cursor.fetchone())


def release_connection() -> None:
    """Returns this thread's connection to the pool before a long wait. The next query borrows another."""
    if not connection.in_atomic_block:
        connection.close()


@contextmanager
def borrowing() -> Iterator[None]:
    """A block, or a function, after which its thread holds no connection, however it ends."""
    try:
        yield
    finally:
        release_connection()


async def in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs brief blocking work for the event loop."""
    run = sync_to_async(borrowing()(function), thread_sensitive=False, executor=_threads)
    return await run(*args, **kwargs)


async def streamed(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Makes a response's chunks one at a time, as its client takes them.

    That happens on the thread which Django keeps for the request, so a slow download delays no other work.
    """

    @sync_to_async
    @borrowing()
    def take() -> bytes | None:
        return next(chunks, None)

    while (chunk := await take()) is not None:
        yield chunk
