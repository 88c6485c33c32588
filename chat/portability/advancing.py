"""Recording how far an import is. Its counts are committed with the work that they count."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict

from django.db import transaction

from chat.portability.limits import REPORTED_SKIPS
from chat.portability.models import UNFINISHED, Import
from chat.portability.readers.exports import Skipped
from greppa.base.errors import Refusal, Unavailable
from memory.work.jobs import IMPORT

# An import's progress once its file is read, once its conversations are listed, and just before it ends.
READ, LISTED, INDEXED = 0.1, 0.4, 0.99

stopping = threading.Event()


class Overtaken(Exception):
    """The import was deleted, or another worker has gone further with it."""


@contextmanager
def advancing(job: Import) -> Iterator[None]:
    """A transaction that saves `job` at its end, provided that nobody else has moved it meanwhile."""
    check_not_stopping()
    try:
        with transaction.atomic():
            row = Import.objects.select_for_update().filter(id=job.id, status__in=UNFINISHED).first()
            if row is None or _place(row) != _place(job):
                raise Overtaken
            yield
            job.status, job.error = Import.Status.RUNNING, ""
            job.save(force_update=True)
            IMPORT.row(job.id).update(failures=0)
    except Refusal:
        with suppress(Import.DoesNotExist):
            job.refresh_from_db()
        raise


def show_reading(job: Import, share: float) -> None:
    """Reading starts anew on each run, so it does not count as getting anywhere."""
    check_not_stopping()
    job.progress = max(job.progress, READ * share)
    if not Import.objects.filter(id=job.id, status__in=UNFINISHED).update(progress=job.progress):
        raise Overtaken


def check_not_stopping() -> None:
    if stopping.is_set():
        raise Unavailable("The server is restarting.")


def report(job: Import, left_out: list[Skipped]) -> None:
    job.report = [*job.report, *map(asdict, left_out)][:REPORTED_SKIPS]


def _place(job: Import) -> tuple[int, int, bool]:
    return job.position, job.scopes, job.listed
