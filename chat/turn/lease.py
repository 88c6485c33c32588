"""Only the current attempt may write. An attempt is claimed by a conditional UPDATE, and holds a short lease.

One thread per process renews every lease, whatever the model is doing, and learns of cancels as it does.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import Error, connection
from django.db.models import QuerySet

from chat.models import Message, Status
from greppa.base.database import release_connection

logger = logging.getLogger(__name__)

# Also how soon a cancel reaches the model.
RENEW_SECONDS = 0.25
# How long an attempt whose lease has run out waits for Postgres to say whether it is still current.
DOUBT_SECONDS = 10

_CLAIM = """
UPDATE chat_message
SET attempt = attempt + 1, status = %s, lease_until = statement_timestamp() + make_interval(secs => %s)
WHERE id = %s AND attempt = %s AND status = %s
    AND is_open AND (lease_until IS NULL OR lease_until < statement_timestamp())
"""
_RENEW = """
UPDATE chat_message SET lease_until = statement_timestamp() + make_interval(secs => %s)
FROM unnest(%s::uuid[], %s::int[]) AS held(id, attempt)
WHERE chat_message.id = held.id AND chat_message.attempt = held.attempt AND lease_until IS NOT NULL
RETURNING held.id, held.attempt, cancel_requested
"""


class Superseded(Exception):
    """The answer is another attempt's now, or has been deleted."""


class Cancelled(Exception):
    """The user asked for the answer to stop."""


class Stopping(Exception):
    """The worker is shutting down, and the answer must go to another."""


class Lease:
    def __init__(self, answer: Message, *, since: float) -> None:
        self.message_id = answer.id
        self.attempt = answer.attempt
        self.cancelled = answer.cancel_requested
        self.renewed = since
        self.lost = False

    @property
    def row(self) -> QuerySet[Message]:
        """The answer's row while this attempt is current, else nothing: the fence for every write."""
        return Message.objects.filter(id=self.message_id, attempt=self.attempt, is_open=True)

    def confirm(self) -> None:
        """Returns only if this attempt is current. A worker that was frozen waits here for its renewal."""
        deadline = time.monotonic() + DOUBT_SECONDS
        while not self.lost and time.monotonic() < deadline:
            if time.monotonic() - self.renewed < settings.GREPPA_LEASE_SECONDS:
                return
            time.sleep(0.05)
        raise Superseded

    def check(self) -> None:
        """Raises if the attempt should not go on."""
        self.confirm()
        if self.cancelled:
            raise Cancelled
        if time.monotonic() > keeper.stop_at:
            raise Stopping


def claim(answer: Message) -> Lease | None:
    """Starts the next attempt, unless the row has a live lease or has moved on since it was read."""
    since = time.monotonic()
    status = answer.status if answer.is_finished else Status.RUNNING
    with connection.cursor() as cursor:
        cursor.execute(
            _CLAIM, [status, settings.GREPPA_LEASE_SECONDS, answer.id, answer.attempt, answer.status]
        )
        if not cursor.rowcount:
            return None
    answer.attempt, answer.status = answer.attempt + 1, status
    return Lease(answer, since=since)


class Keeper:
    def __init__(self) -> None:
        self.stop_at = float("inf")
        self._held: set[Lease] = set()
        self._lock = threading.Lock()
        self._running = False

    @contextmanager
    def holding(self, lease: Lease) -> Iterator[None]:
        with self._lock:
            self._held.add(lease)
            if not self._running:
                self._running = True
                threading.Thread(target=self._run, name="leases", daemon=True).start()
        try:
            yield
        finally:
            with self._lock:
                self._held.discard(lease)

    def begin_stop(self) -> None:
        self.stop_at = min(self.stop_at, time.monotonic() + settings.GREPPA_STOP_SECONDS)

    def _run(self) -> None:
        while True:
            time.sleep(RENEW_SECONDS)
            with self._lock:
                held = list(self._held)
                if not held:
                    self._running = False
                    return
            try:
                self._renew(held)
            except Error as error:
                logger.warning("Leases could not be renewed: %s", type(error).__name__)
            finally:
                release_connection()

    def _renew(self, held: list[Lease]) -> None:
        since = time.monotonic()
        with connection.cursor() as cursor:
            ids, attempts = [h.message_id for h in held], [h.attempt for h in held]
            cursor.execute(_RENEW, [settings.GREPPA_LEASE_SECONDS, ids, attempts])
            current = {(id_, attempt): cancelled for id_, attempt, cancelled in cursor.fetchall()}
        for lease in held:
            if (lease.message_id, lease.attempt) in current:
                lease.renewed, lease.cancelled = since, current[lease.message_id, lease.attempt]
            else:
                lease.lost = True


keeper = Keeper()
