import signal
from threading import Event
from typing import Any

from django.core.management import BaseCommand

from greppa import sweeps
from greppa.processes.presence import present


class Command(BaseCommand):
    help = "Enqueue the work that is due, or whose task or worker was lost."
    requires_system_checks = []

    def handle(self, **options: Any) -> None:
        stopping = Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopping.set())
        with present("sweep"):
            while not stopping.is_set():
                sweeps.run()
                stopping.wait(sweeps.INTERVAL_SECONDS)
