"""What can be checked of the Dockerfile and the compose file without building the image."""

import json
import re
from pathlib import Path

import pytest
import yaml
from django.core.management import load_command_class

from greppa.processes.presence import ROLES

ROOT = Path(__file__).parent.parent
SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
COMMANDS = [service["command"] for service in SERVICES.values() if "build" in service]
DEFAULT = json.loads(re.search(r"^CMD (.+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[1])


def test_every_process_is_run():
    assert {command[0] for command in COMMANDS} == {"prepare", *ROLES}


@pytest.mark.parametrize("command", [*COMMANDS, DEFAULT], ids=" ".join)
def test_the_command_exists_and_takes_its_options(command):
    name, *options = command
    _, unknown = load_command_class("greppa", name).create_parser("greppa", name).parse_known_args(options)
    assert unknown == []
