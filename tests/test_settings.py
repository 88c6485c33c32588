import re
from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured

from greppa.settings.environment import env
from tests.support.installation import run_greppa

ROOT = Path(__file__).parent.parent
SOURCE = "\n".join(
    path.read_text() for package in ("greppa", "memory", "chat") for path in (ROOT / package).rglob("*.py")
)
ROWS = re.findall(r"^\| (`.+?) \|(.*?)\|", (ROOT / "docs" / "configuration.md").read_text(), re.MULTILINE)
DOCUMENTED = {name: default.strip() for names, default in ROWS for name in re.findall(r"`(\w+)`", names)}


def test_the_docs_list_exactly_the_settings_that_are_read():
    assert set(DOCUMENTED) == set(re.findall(r'"(GREPPA_\w+|DATABASE_URL|REDIS_URL)"', SOURCE))


def test_the_docs_give_the_real_defaults():
    defaults = re.findall(r'env\.\w+\("(GREPPA_\w+)", "?(True|False|\d[\w/.]*)"?\)', SOURCE)
    assert len(defaults) > 20
    assert {name: DOCUMENTED[name] for name, _ in defaults} == {
        name: f"`{default.lower()}`" for name, default in defaults
    }


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        ("bool", "False", False),
        ("bool", "1", True),
        ("int", "0", 0),
        ("float", "2.5", 2.5),
        ("rate", "5/hour", "5/hour"),
        ("str", "$ecret", "$ecret"),
    ],
)
def test_values_are_taken_as_written(monkeypatch, kind, text, value):
    monkeypatch.setenv("GREPPA_EXAMPLE", text)
    assert getattr(env, kind)("GREPPA_EXAMPLE", "") == value


@pytest.mark.parametrize(
    ("kind", "text"),
    [("bool", "ture"), ("int", "10GB"), ("int", "-1"), ("float", "nan"), ("float", "5m"), ("rate", "often")],
)
def test_a_value_of_the_wrong_kind_is_refused_by_name(monkeypatch, kind, text):
    monkeypatch.setenv("GREPPA_EXAMPLE", text)
    with pytest.raises(ImproperlyConfigured, match=f"GREPPA_EXAMPLE is '{text}', but must be"):
        getattr(env, kind)("GREPPA_EXAMPLE", "")


def test_a_command_says_so_in_one_line(tmp_path):
    settings = {"GREPPA_HOME": str(tmp_path), "GREPPA_RATE_LIMITS": "ture"}
    result = run_greppa("check", env=settings, check=False)
    assert result.stderr == "greppa: GREPPA_RATE_LIMITS is 'ture', but must be true or false.\n"
