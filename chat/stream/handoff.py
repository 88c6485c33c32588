"""The handoff from an answer's past to its present, for the websocket and SSE alike.

Capture broadcasts, replay the log, drain what was captured, then tail. Every logged event passes one gate,
which lets through only the very next one, so the tokens since a reader's last `reset` are always a prefix
of one attempt's text. Broadcasts are only a shortcut: on a jump or a silence the log is read again.
"""

from collections.abc import AsyncGenerator, Iterable
from dataclasses import dataclass
from typing import Protocol

from chat.stream import events
from chat.stream.events import Cursor, Event
from greppa.providers.pacing import LONGEST_REST

# How often a reader consults Postgres, and the log unless events are flowing. It sets the delay that a lost
# last broadcast causes, and how long a reader who has lost access keeps reading.
LOOK_SECONDS = 1.0
# A reader who heard the next event this recently is not behind, and leaves the log alone.
FLOWING_SECONDS = LONGEST_REST + 0.1


@dataclass(frozen=True)
class State:
    """What Postgres says about an answer."""

    # Its ending has been logged, under this id, and nothing more will be.
    closed: bool = False
    last_event_id: str = ""


class Feed(Protocol):
    """One reader's view of one answer. It is already capturing broadcasts."""

    def now(self) -> float: ...

    async def state(self) -> State:
        """Raises a refusal once the reader may no longer see the answer."""

    async def logged(self, cursor: Cursor | None) -> list[Event] | None:
        """The log from the cursor on, its own event included; None if the log is out of reach."""

    async def broadcasts(self, timeout: float) -> list[Event] | None:
        """Waits for some; None if some may have been missed."""

    async def stored(self) -> list[Event]:
        """A finished answer from Postgres: its text as one token, if it has any, then its ending."""


class Gate:
    def __init__(self, cursor: Cursor | None) -> None:
        self.cursor = cursor
        self.ended = False
        # Something arrived that lies beyond the next event.
        self.jumped = False

    def admit(self, arrivals: Iterable[Event]) -> list[Event]:
        admitted = []
        for event in arrivals:
            if self.ended or event.id is None or (self.cursor and event.id <= self.cursor):
                continue
            if not self.is_next(event.id):
                self.jumped = True
                continue
            admitted.append(event)
            self.cursor, self.ended = event.id, event.is_ending
        return admitted

    def is_next(self, id_: Cursor) -> bool:
        # Any attempt but the first starts with `reset`, so its first event may follow anything older.
        return id_.seq == 1 or (self.cursor is not None and id_ == (self.cursor.attempt, self.cursor.seq + 1))


class Handoff:
    def __init__(self, feed: Feed, after: str | None) -> None:
        self._feed = feed
        self._gate = Gate(Cursor.parse(after) if after else None)
        # The reader's cursor, until the log has vouched for it or it has been replaced by a reset.
        self._unplaced = after or None

    async def follow(self, state: State, *, window: float) -> AsyncGenerator[list[Event]]:
        """Batches of events, up to an ending. An empty batch says only that the reading is alive."""
        feed, gate = self._feed, self._gate
        heard, look_at = feed.now(), next_look(feed.now())
        batch = await self._look(state)
        while True:
            yield batch
            if gate.ended:
                return
            if batch:
                heard = feed.now()
            elif feed.now() - heard >= window:
                yield [
                    events.error("stalled", f"The answer was silent for {window:g} seconds. Resume later.")
                ]
                return
            arrivals = await feed.broadcasts(min(look_at, heard + window) - feed.now())
            batch = [] if self._unplaced else gate.admit(arrivals or ())
            behind = gate.jumped or arrivals is None
            if not gate.ended and (behind or feed.now() >= look_at):
                state = await feed.state()
                flowing = bool(batch) or feed.now() - heard < FLOWING_SECONDS
                if behind or state.closed or not flowing:
                    batch += await self._look(state)
                look_at = next_look(feed.now())

    async def _look(self, state: State) -> list[Event]:
        """`state` is older than this read of the log: if it is closed, a missing ending will never come."""
        feed, gate = self._feed, self._gate
        if self._unplaced == state.last_event_id:
            gate.ended = True
            return (await feed.stored())[-1:]
        batch = await self._replay()
        gate.jumped = False
        if batch is None:
            # Postgres must not stand in for a log that may come back. Its token has no id, so a reader who
            # dropped after it would resume with no cursor, and be given the same text again by the log.
            return []
        if state.closed and not gate.ended:
            gate.ended = True
            return [events.reset("replay"), *await feed.stored()]
        return batch

    async def _replay(self) -> list[Event] | None:
        gate = self._gate
        logged = await self._feed.logged(gate.cursor)
        if logged is None:
            return None
        if not self._unplaced:
            return gate.admit(logged)
        first = logged[0] if logged else None
        if (
            gate.cursor
            and first
            and first.id
            and (first.id == gate.cursor or first.id.attempt > gate.cursor.attempt)
        ):
            self._unplaced = None
            if first.id == gate.cursor and first.is_ending:
                gate.ended = True
                return [first._replace(id=None)]
            return gate.admit(logged)
        if (everything := await self._feed.logged(None)) is None:
            return None
        self._unplaced = gate.cursor = None
        return [events.reset("replay"), *gate.admit(everything)]


def next_look(now: float) -> float:
    """The same moment for every reader, so that they can share a query."""
    return (now // LOOK_SECONDS + 1) * LOOK_SECONDS
