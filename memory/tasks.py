"""One task for each kind of job. A task that finds its job done or held does nothing."""

from celery import shared_task
from celery.signals import worker_ready

from memory import jobs, warming
from memory.jobs import Kind
from memory.work import upkeep
from memory.work.drain import drain as drain_scope
from memory.work.embed import embed_slice
from memory.work.read import read_next_file
from memory.work.settle import on_scope


@shared_task(name="memory.drain")
def drain(scope_id: str) -> None:
    jobs.run(Kind.DRAIN, scope_id, on_scope(drain_scope))


@shared_task(name="memory.read")
def read(scope_id: str) -> None:
    jobs.run(Kind.READ, scope_id, on_scope(read_next_file))


@shared_task(name="memory.embed")
def embed(scope_id: str) -> None:
    jobs.run(Kind.EMBED, scope_id, on_scope(embed_slice))


@shared_task(name="memory.compact")
def compact(scope_id: str) -> None:
    jobs.run(Kind.COMPACT, scope_id, on_scope(upkeep.compact))


@shared_task(name="memory.collect")
def collect(key: str) -> None:
    jobs.run(Kind.COLLECT, key, upkeep.collect)


@shared_task(name="memory.erase")
def erase(key: str) -> None:
    jobs.run(Kind.ERASE, key, upkeep.erase)


@shared_task(name="memory.discard")
def discard(name: str) -> None:
    jobs.run(Kind.DISCARD, name, upkeep.discard)


@worker_ready.connect
def start_warming(**_: object) -> None:
    warming.listen()
