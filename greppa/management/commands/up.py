from typing import Any

from django.core.management import BaseCommand, CommandParser

from greppa.local.up import up


class Command(BaseCommand):
    help = "Install and start whatever is not configured, then Greppa itself. Ctrl-C stops everything."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        up(host=host, port=port)
