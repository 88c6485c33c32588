"""Asking a server on this machine whether it is up, cheaply enough to do so many times a second."""

import httpx2

# Made once, since each client loads every certificate. A new connection each time finds a restarted server.
_client = httpx2.Client(trust_env=False, timeout=30, limits=httpx2.Limits(max_keepalive_connections=0))


def status(url: str) -> int | None:
    """Of a GET, or None if nothing answers."""
    try:
        return _client.get(url).status_code
    except httpx2.TransportError:
        return None
