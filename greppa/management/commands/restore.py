from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser

from greppa.backups import archive
from greppa.backups.connection import connected
from greppa.home import Home
from greppa.local import servers


class Command(BaseCommand):
    help = "Fill an empty installation from a backup."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="made by `greppa backup`")

    def handle(self, *, file: Path, **options: Any) -> None:
        home = Home.chosen()
        with archive.open_checked(file) as backup, servers.own(home, "a restore"), connected(home):
            archive.restore(backup, home)
        self.stdout.write(f"Restored into {home.path}. Start it with `greppa up`.")
