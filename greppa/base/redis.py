"""Redis clients. All have explicit timeouts, and all but scripts a bounded pool that waits for room."""

import asyncio
import hashlib
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import redis
import redis.asyncio
from django.conf import settings
from redis.exceptions import NoScriptError

_POOL: dict[str, Any] = {
    "max_connections": 32,
    "timeout": 5,
    "socket_timeout": 5,
    "socket_connect_timeout": 2,
    "decode_responses": True,
    "protocol": 2,
}

_by_loop: WeakKeyDictionary[asyncio.AbstractEventLoop, redis.asyncio.Redis] = WeakKeyDictionary()
# Those that are idle. There are never more than the threads that have used them at one moment.
_script_connections: list[Any] = []


@cache
def client() -> redis.Redis:
    return redis.Redis(connection_pool=redis.BlockingConnectionPool.from_url(settings.REDIS_URL, **_POOL))


def repeatable_script(script: str, key: str, *arguments: int | str) -> object:
    """Half the cost of a call through `client`, which tests the connection first. So retry on an error."""
    try:
        connection = _script_connections.pop()
    except IndexError:
        pool = client().connection_pool
        connection = pool.connection_class(**pool.connection_kwargs)
    try:
        try:
            connection.send_command("EVALSHA", _digest(script), 1, key, *arguments)
            return connection.read_response()
        except NoScriptError:
            connection.send_command("EVAL", script, 1, key, *arguments)
            return connection.read_response()
    except redis.ConnectionError:
        _script_connections.clear()  # The idle ones are as dead, and each would cost a retry.
        raise
    finally:
        _script_connections.append(connection)


@cache
def _digest(script: str) -> str:
    return hashlib.sha1(script.encode(), usedforsecurity=False).hexdigest()


def async_client() -> redis.asyncio.Redis:
    """The client of the running event loop."""
    loop = asyncio.get_running_loop()
    if loop not in _by_loop:
        pool = redis.asyncio.BlockingConnectionPool.from_url(settings.REDIS_URL, **_POOL)
        _by_loop[loop] = redis.asyncio.Redis(connection_pool=pool)
    return _by_loop[loop]
