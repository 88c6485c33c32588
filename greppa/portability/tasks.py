from typing import Any

from celery import shared_task
from celery.signals import worker_shutting_down

from greppa.portability import running
from memory import jobs


# An import is one of memory's jobs, which gives it its lease, its retries and its sweep.
@shared_task(name="memory.import")
def run_import(import_id: str) -> None:
    jobs.run(jobs.Kind.IMPORT, import_id, running.run)


@worker_shutting_down.connect
def hand_on_imports(**signal: Any) -> None:
    running.stopping.set()
