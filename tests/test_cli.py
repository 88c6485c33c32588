import re
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from django.core.management import get_commands

from greppa.cli import OVERVIEW
from tests.support.installation import run_greppa

MANAGE = [sys.executable, str(Path(__file__).parent.parent / "manage.py")]


@pytest.fixture
def run(tmp_path):
    """With nothing running."""
    return lambda *arguments, **options: run_greppa(
        *arguments, env={"GREPPA_HOME": str(tmp_path)}, check=False, **options
    )


def test_the_overview_names_every_command(run):
    ours = {name for name, app in get_commands().items() if app == "greppa"}
    assert ours <= set(re.findall(r"(?:^  |`)(\w+)", OVERVIEW, re.MULTILINE))
    assert run().stdout == run("--help", command=MANAGE).stdout == f"{OVERVIEW}\n"


def test_the_version_is_greppas(run):
    assert run("--version").stdout == f"{version('greppa')}\n"


def test_a_misspelt_command_is_not_blamed_on_the_installation(run):
    assert "Did you mean adduser?" in run("aduser").stderr
    assert "Nothing is running in" in run("adduser", "ana").stderr
