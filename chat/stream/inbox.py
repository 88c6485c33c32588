"""The broadcasts that one reader has yet to handle. It is bounded: what overflows is read from the log."""

import asyncio
from contextlib import suppress

from chat.stream import log
from chat.stream.events import Event

LARGEST_BYTES = 256 * 1024


class Inbox:
    def __init__(self) -> None:
        self._broadcasts: list[str] = []
        self._bytes = 0
        self._missed = False
        self._ready = asyncio.Event()

    def put(self, broadcast: str | None) -> None:
        if broadcast is None or self._bytes > LARGEST_BYTES:
            self._missed = True
        else:
            self._broadcasts.append(broadcast)
            self._bytes += len(broadcast)
        self._ready.set()

    async def take(self, timeout: float) -> list[Event] | None:
        """Waits for events; None if some may have been missed, and the log must be read."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._ready.wait()
        self._ready.clear()
        broadcasts, missed = self._broadcasts, self._missed
        self._broadcasts, self._bytes, self._missed = [], 0, False
        return (
            None
            if missed
            else [event for broadcast in broadcasts for event in log.parse_broadcast(broadcast)]
        )
