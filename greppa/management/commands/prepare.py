from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser, call_command

from greppa.accounts.setup import setup_path
from greppa.local.progress import step


class Command(BaseCommand):
    help = "Migrate the database, check the object store and download the local models. Safe to repeat."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--address", default="", help="for the link, if GREPPA_PUBLIC_URL is not set")

    def handle(self, *, address: str, **options: Any) -> None:
        with step("Migrating the database"):
            call_command("migrate", verbosity=0, interactive=False)
        if path := setup_path():
            self.stdout.write(f"Create the first account at {settings.GREPPA_PUBLIC_URL or address}{path}")
