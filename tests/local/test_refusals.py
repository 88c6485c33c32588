"""What keeps `greppa up` from starting is said in one line, with no traceback and no password."""

import socket

import pytest

from greppa.local import addresses, packages
from greppa.local.errors import StartError
from greppa.local.ports import LOOPBACK, free_port
from tests.support.installation import run_greppa


def refusal(tmp_path, port=None, **env):
    env = {"GREPPA_HOME": str(tmp_path / "home"), **env}
    result = run_greppa("up", f"--port={port or free_port()}", env=env, check=False)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    (line,) = [line for line in result.stderr.splitlines() if line.startswith("greppa: ")]
    assert result.stderr.endswith(f"{line}\n")
    return line


def test_a_busy_port(tmp_path):
    with socket.create_server((LOOPBACK, 0)) as busy:
        port = busy.getsockname()[1]
        assert f"port {port}: Address already in use" in refusal(tmp_path, port)


def test_a_failed_download_of_a_program(tmp_path, offline):
    line = refusal(tmp_path, GREPPA_DOWNLOADS=str(tmp_path / "downloads"), **offline)
    assert "Could not install Postgres from conda-forge" in line


def test_a_failed_download_of_the_model(tmp_path, offline):
    packages.install(packages.OLLAMA)
    line = refusal(tmp_path, GREPPA_STARTER_MODEL="nobody/nothing", **offline)
    assert "Could not download the starter model nobody/nothing" in line


@pytest.mark.parametrize(
    ("name", "url"),
    [("DATABASE_URL", "postgres://ana:hunter2@{}/greppa"), ("REDIS_URL", "redis://:hunter2@{}")],
)
def test_a_server_that_does_not_answer(tmp_path, closed, name, url):
    line = refusal(tmp_path, **{name: url.format(closed)})
    assert f"at {name} cannot be used" in line
    assert "refused" in line
    assert "hunter2" not in line


def test_a_home_that_is_a_file(tmp_path):
    (tmp_path / "home").touch()
    assert "Choose another GREPPA_HOME" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"DATABASE_URL": "mysql://db/greppa"}, "DATABASE_URL is not a valid address"),
        ({"REDIS_URL": "redis://cache:port"}, "REDIS_URL is not a valid address"),
        ({"GREPPA_LLM_BASE_URL": "localhost:11434/v1"}, "GREPPA_LLM_BASE_URL is not a valid address"),
        ({"GREPPA_LLM_BASE_URL": "http://localhost/v1"}, "GREPPA_LLM_MODEL is not"),
        ({"GREPPA_S3_ENDPOINT": "http://localhost"}, "GREPPA_S3_BUCKET is not"),
    ],
)
def test_a_malformed_or_half_given_address(settings, message):
    with pytest.raises(StartError, match=message):
        addresses.check_forms(settings)


def test_a_model_server_that_is_down_is_named(closed, model):
    assert "Nothing answers at GREPPA_LLM_BASE_URL" in addresses.model_server_fault(
        f"http://{closed}/v1", None
    )
    assert addresses.model_server_fault(model.url, None) is None


def test_an_interrupted_download_starts_again_and_a_finished_one_does_not(tmp_path):
    folder = tmp_path / "program"

    def interrupted():
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        packages.fill_once(folder, interrupted)
    packages.fill_once(folder, (folder / "whole").touch)
    packages.fill_once(folder, interrupted)
    assert sorted(path.name for path in folder.iterdir()) == ["installed", "whole"]
