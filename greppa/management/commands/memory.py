import os
from typing import Any

from django.core.management import BaseCommand

from greppa.processes.workers import work

# More than ever parse or embed at once, so that long files in some scopes do not hold up a note in another.
MEMORY_THREADS = 8
# Titles, facts and episodes. They share the model with answers, so few run at once.
BACKGROUND_THREADS = 2
# An import can take many minutes. With two threads, one person's does not hold up everyone's.
IMPORT_THREADS = 2
# On a machine that it shares with them, this work gives the processor up to answers and pages.
NICENESS = 5


class Command(BaseCommand):
    help = "Index changes to memory, and do the background work."
    requires_system_checks = []

    def handle(self, **options: Any) -> None:
        os.nice(NICENESS)
        work(
            "memory",
            threads={"memory": MEMORY_THREADS, "background": BACKGROUND_THREADS, "imports": IMPORT_THREADS},
        )
