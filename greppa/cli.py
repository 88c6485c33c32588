"""The one entry point behind `greppa`, `python -m greppa` and `manage.py`."""

import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "greppa.settings")
    execute_from_command_line(["greppa", *sys.argv[1:]])
