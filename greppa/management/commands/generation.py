from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from greppa.processes.heap import limit_heaps, trim_after_tasks
from greppa.processes.workers import work


class Command(BaseCommand):
    help = "Write answers."
    requires_system_checks = []

    def handle(self, **options: Any) -> None:
        limit_heaps()
        trim_after_tasks(only_idle=True)
        # Now, so that the first answer does not wait for it.
        import_module("greppa.providers.sdk")
        work("generation", queues={"generation"}, threads=settings.GREPPA_GENERATION_THREADS)
