from typing import Any

from celery.signals import worker_shutting_down

from chat.portability import running
from chat.portability.advancing import stopping
from greppa.jobs.running import register
from memory.work.jobs import IMPORT

register(IMPORT, running.run, give_up=running.give_up)


@worker_shutting_down.connect
def hand_on_imports(**signal: Any) -> None:
    stopping.set()
