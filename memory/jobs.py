"""Background work as rows in Postgres. A job runs at least once after each time that it is asked for.

One worker at a time holds a job, by a lease that ends soon after the worker does. The lease only saves work:
every job is safe to run twice, and at the same time.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from uuid import UUID, uuid4

from django.conf import settings
from django.db import Error, connection
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now

from greppa.base.database import release_connection
from greppa.base.errors import Refusal
from greppa.base.tasks import enqueue
from memory.models import Job

logger = logging.getLogger(__name__)

Kind = Job.Kind

# A task that has not started after this long is taken to be lost.
RESEND_SECONDS = 5
# A failing job is tried for ever, because an outage ends. This bounds how long it then takes to notice.
LONGEST_BACKOFF_SECONDS = 15
# Parsing and embedding take minutes. Two of each at once leave a worker's other threads to notes and deletes.
_SLOW = {Kind.READ: threading.Semaphore(2), Kind.EMBED: threading.Semaphore(2)}

# Raw, because the ORM has neither an upsert that keeps the earlier time nor an update that returns rows.
_SCHEDULE = """INSERT INTO memory_job (kind, subject, due_at)
    VALUES (%s, %s, statement_timestamp() + make_interval(secs => %s))
    ON CONFLICT (kind, subject) DO UPDATE SET due_at = least(memory_job.due_at, excluded.due_at)"""
_DISPATCH = """UPDATE memory_job SET enqueued_at = statement_timestamp() WHERE id IN (
        SELECT id FROM memory_job WHERE {} AND coalesce(lease_until, due_at) <= statement_timestamp()
        AND (enqueued_at IS NULL OR enqueued_at < statement_timestamp() - make_interval(secs => %s))
        ORDER BY enqueued_at NULLS FIRST LIMIT 500 FOR UPDATE SKIP LOCKED
    ) RETURNING kind, subject"""


def schedule(kind: Kind, subject: UUID | str, *, seconds: float = 0) -> None:
    """Asks for the job in `seconds` at the latest. Commits with the caller's transaction."""
    with connection.cursor() as cursor:
        cursor.execute(_SCHEDULE, [kind.value, str(subject), seconds])
    if not seconds:
        _dispatch("kind = %s AND subject = %s", kind.value, str(subject))


def cancel(kind: Kind, subject: UUID | str) -> None:
    Job.objects.filter(kind=kind, subject=subject).delete()


def holder(kind: Kind, subject: UUID | str) -> UUID | None:
    """Which run of the job is under way, if any."""
    running = Job.objects.filter(kind=kind, subject=subject, lease_until__gt=Now())
    return running.values_list("holder", flat=True).first()


def dispatch_due() -> None:
    """Enqueues the jobs whose time has come, whose task was lost, or whose worker died."""
    _dispatch("true")


def _dispatch(condition: str, *values: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(_DISPATCH.format(condition), [*values, RESEND_SECONDS])
        for kind, subject in cursor.fetchall():
            enqueue(f"memory.{kind}", subject)


def run(kind: Kind, subject: str, work: Callable[[str], None]) -> None:
    """Does the job now, unless it is done or another worker holds it."""
    slots = _SLOW.get(kind)
    if slots is None:
        _run(kind, subject, work)
    elif slots.acquire(blocking=False):
        try:
            _run(kind, subject, work)
        finally:
            slots.release()
        # The slot goes to whoever has waited longest, so that one person's files don't starve another's.
        waiting = Job.objects.filter(kind=kind, holder=None, due_at__lte=Now()).order_by("due_at")
        if longest := waiting.first():
            enqueue(f"memory.{kind}", longest.subject)


def _run(kind: Kind, subject: str, work: Callable[[str], None]) -> None:
    job, token = Job.objects.filter(kind=kind, subject=subject), uuid4()
    lease = timedelta(seconds=settings.GREPPA_LEASE_SECONDS)
    free = job.filter(Q(lease_until=None) | Q(lease_until__lte=Now()))
    if not free.update(holder=token, lease_until=Now() + lease, due_at=None, enqueued_at=None):
        return
    held = job.filter(holder=token)
    try:
        with _renewing(held, lease):
            work(subject)
    except Exception as error:
        if isinstance(error, Refusal):
            logger.warning("The job %s %s will be tried again: %s", kind, subject, error.__cause__ or error)
        else:
            logger.exception("The job %s %s failed, and will be tried again", kind, subject)
        failures = held.values_list("failures", flat=True).first() or 0
        backoff = timedelta(seconds=min(2**failures, LONGEST_BACKOFF_SECONDS))
        held.update(holder=None, lease_until=None, due_at=Now() + backoff, failures=F("failures") + 1)
        return
    if not held.filter(due_at=None).delete()[0]:
        held.update(holder=None, lease_until=None, failures=0)
        if kind not in _SLOW:
            _dispatch("kind = %s AND subject = %s", kind.value, subject)


@contextmanager
def _renewing(held: QuerySet[Job], lease: timedelta) -> Iterator[None]:
    done = threading.Event()

    def renew() -> None:
        while not done.wait(lease.total_seconds() / 3):
            with suppress(Error):
                held.update(lease_until=Now() + lease)
            release_connection()

    threading.Thread(target=renew, name="job-lease", daemon=True).start()
    try:
        yield
    finally:
        done.set()
