"""Celery workers in which every queue has threads of its own, so that no queue's tasks wait for another's."""

import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

from celery import signals
from celery.concurrency.thread import TaskPool
from celery.exceptions import SecurityWarning

from greppa.base.metrics import process_name
from greppa.celery import app
from greppa.processes.presence import present
from greppa.processes.tuning import favour_latency


def work(role: str, *, threads: dict[str, int]) -> None:
    """Serve the queues that `threads` names until told to stop."""
    # `greppa prepare` has run Django's checks, which would load every view into this process.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    # Its advice to root is an option that these commands do not have.
    warnings.simplefilter("ignore", SecurityWarning)
    # Celery has one limit on tasks in hand for all of a worker's queues, which one queue's backlog would
    # use up. Taking more is safe: a task is only a hint, and the sweep replaces those that a worker loses.
    prefetch = 1 if len(threads) == 1 else 0
    with ExitStack() as presence:
        signals.worker_ready.connect(lambda **_: presence.enter_context(present(role)), weak=False)
        worker = app.Worker(
            hostname=f"{role}@{process_name(os.getpid())}",
            queues=list(threads),
            pool_cls=_pool(threads),
            concurrency=sum(threads.values()),
            prefetch_multiplier=prefetch,
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )
        favour_latency()
        worker.start()
    raise SystemExit(worker.exitcode)


def _pool(threads: dict[str, int]) -> type[TaskPool]:
    executors = {queue: ThreadPoolExecutor(count, queue) for queue, count in threads.items()}

    class PoolPerQueue(TaskPool):
        def on_apply(self, target: Any, args: Any = None, *rest: Any, **options: Any) -> Any:
            _name, _id, request, *_body = args
            # Only the worker's own thread calls this.
            self.executor = executors[request["delivery_info"]["routing_key"]]
            return super().on_apply(target, args, *rest, **options)

        def on_stop(self) -> None:
            for executor in executors.values():
                executor.shutdown(wait=False, cancel_futures=True)
            for executor in executors.values():
                executor.shutdown()

    return PoolPerQueue
