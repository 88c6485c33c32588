import os
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser

from greppa.backups import archive
from greppa.backups.connection import connected
from greppa.home import Home, load_settings_file
from greppa.local import servers
from greppa.local.errors import StartError


class Command(BaseCommand):
    help = "Save the database, the objects and the secret key in one file. Greppa may be running."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="the ZIP file to create")

    def handle(self, *, file: Path, **options: Any) -> None:
        if file.exists() or not file.parent.is_dir():
            raise StartError(f"Cannot create {file}. Name a new file in a folder that exists.")
        home = Home.chosen()
        if servers.is_owned(home):
            load_settings_file(home.services_file)
        stopped = "DATABASE_URL" not in os.environ
        if stopped and not home.postgres.exists():
            raise StartError(f"There is no installation in {home.path}. Set GREPPA_HOME or DATABASE_URL.")
        with servers.own(home, "a backup") if stopped else nullcontext(), connected(home):
            archive.create(file)
        self.stdout.write(f"Saved {file}. It holds everyone's data and the secret key: keep it private.")
