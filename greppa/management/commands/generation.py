from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from greppa.processes.workers import work


class Command(BaseCommand):
    help = "Write answers."
    requires_system_checks = []

    def handle(self, **options: Any) -> None:
        work("generation", threads={"generation": settings.GREPPA_GENERATION_THREADS})
