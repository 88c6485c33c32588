import os
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from greppa import home
from greppa.home import Home, load_settings_file


@pytest.fixture
def environment(monkeypatch):
    monkeypatch.setattr("greppa.home.os", SimpleNamespace(**{**vars(os), "environ": {}}))
    return home.os.environ


def test_a_settings_file_as_people_save_it(tmp_path, environment):
    lines = [
        "GREPPA_A=first",
        "export GREPPA_B = two words  # why",
        'GREPPA_C="p$ss#${x}"',
        "GREPPA_D=",
        "GREPPA_E=file",
    ]
    (tmp_path / ".env").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    environment.update(GREPPA_A="", GREPPA_E="environment")
    load_settings_file(tmp_path / ".env")
    assert environment == {
        "GREPPA_A": "first",
        "GREPPA_B": "two words",
        "GREPPA_C": "p$ss#${x}",
        "GREPPA_E": "environment",
    }


def test_published_settings_come_back_unchanged(tmp_path, environment):
    settings = {"GREPPA_HOME": '/Zoë\'s "home" #1\\n', "DATABASE_URL": "postgres://a:$b@c/d"}
    Home(tmp_path).publish_settings({**settings, "UNRELATED": "secret"})
    load_settings_file(Home(tmp_path).services_file)
    assert environment == settings


def test_processes_that_start_together_get_one_secret_key(tmp_path):
    with ThreadPoolExecutor(16) as threads:
        (key,) = set(threads.map(Home.secret_key, [Home(tmp_path / "one")] * 16))
    assert len(key) >= 50
    assert key != Home(tmp_path / "another").secret_key()
