"""Every release's database, objects and backup format still open, and say what they said then."""

import json
import re
from pathlib import Path

import httpx2
import pytest

from tests.releases.make import PROVIDER_KEY
from tests.support.installation import PASSWORD, run_greppa
from tests.support.journeys import answered, found, indexed
from tests.support.up import Up

RELEASES = ["1"]
READ_PROVIDER = """
from greppa.providers import encryption, models
print(encryption.decrypt(models.Provider.objects.get().encrypted_key))
"""


def known_to(then, now):
    """`now`, without the fields that were added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {name: known_to(then[name], now[name]) for name in then.keys() & now.keys()}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(known_to, then, now))
    return now


def logs_in(url, name):
    with httpx2.Client(base_url=url, timeout=60) as browser:
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get("/accounts/login/").text)
        form = {"login": name, "password": PASSWORD, "csrfmiddlewaretoken": token[1]}
        return browser.post("/accounts/login/", data=form).status_code == 302


@pytest.mark.parametrize("release", RELEASES)
def test_everything_is_there_after_an_upgrade(release, postgres, model, tmp_path):
    folder = Path(__file__).with_name(release)
    expected = json.loads((folder / "expected.json").read_text())
    database = {"DATABASE_URL": postgres.create_database()}
    up = Up(tmp_path, model.env | database)
    run_greppa("restore", folder / "backup.zip", env={"GREPPA_HOME": str(up.home), **database})

    with up, up.client(expected["api_key"]) as client:
        assert '"chat.message"' in up.run("dumpdata").stdout  # Reads every column of every table.
        assert up.run("shell", "--no-imports", "--command", READ_PROVIDER).stdout.strip() == PROVIDER_KEY
        assert logs_in(up.url, "ben")
        for route, then in expected["replies"].items():
            assert known_to(then, client.get(route).json()) == then, route
        for route, size in expected["originals"].items():
            assert len(client.get(route).content) == size

        # Changes are applied in order, so the note that was waiting in the outbox is indexed by then too.
        indexed(client, json={"text": "The ferry leaves at nine."})
        for scope, query, text in expected["searches"]:
            assert text in found(client, query, scope)[:3], query
        assert "ferry" in str(answered(client, "When does the ferry leave?")["sources"])
