"""Saves a small installation as this release stores it, and what its API says about it.

    python -m tests.releases.make NUMBER

A released folder is never made again: it is what later releases must be able to open.
"""

import json
import sys
from pathlib import Path
from zipfile import ZipFile

from memory.checkpoint import Key, manifest
from tests.support.journeys import NOTE, answered, indexed
from tests.support.live import Live
from tests.support.model import ScriptedModel

SETTINGS = {"GREPPA_SECRET_KEY": "the-public-secret-key-of-a-test-fixture"}
PROVIDER_KEY = "not-a-real-key"
ADD_PROVIDER = f"""
from greppa.providers import encryption, models
key = encryption.encrypt("{PROVIDER_KEY}")
models.Provider.objects.create(name="Lab", base_url="http://lab.invalid/v1", encrypted_key=key)
"""
# Large enough that later notes are stored as deltas, but quick to embed, and compressed to almost nothing.
LOGBOOK = f"Snoring {'z' * 600}\n\n" * 1200
TEAM_NOTE = "The team's server room opens with code 4417."
WAITING_NOTE = "The spare key is under the blue pot."


def created(client, path, **body):
    return client.post(path, json=body).raise_for_status().json()


def fill(site, ana, ben):
    """Returns the routes that show what was added, and searches with the text of their best hit."""
    site.model.on_answer = lambda body: "It sleeps on the radiator [1]."
    site.run("shell", "--command", ADD_PROVIDER)
    org = created(ana, "/orgs", name="Night shift")
    invitation = created(ana, f"/orgs/{org['id']}/invitations", role="viewer")
    created(ben, "/invitations/accept", token=invitation["token"])
    (team,) = [scope["id"] for scope in ana.get("/scopes").json()["items"] if scope["org_id"]]
    indexed(ana, team, json={"text": TEAM_NOTE})

    logbook = indexed(ana, files={"file": ("logbook.txt", LOGBOOK.encode())})
    note = indexed(ana, json={"text": NOTE, "title": "Biscuit"})
    transcript = indexed(ana, json={"turns": [{"speaker": "Ben", "text": "I sold my kayak.", "id": "t1"}]})
    answer = answered(ana, "Where does my cat sleep?")
    answered(ana, "Remember that I am allergic to walnuts.")
    created(ana, "/scopes/me/facts", text="I renew my passport.", kind="agenda", due_at="2099-01-31")
    assert len(ana.get("/scopes/me/facts").json()["items"]) == 2

    site.processes["memory"][0].stop()
    created(ana, "/scopes/me/documents", text=WAITING_NOTE)
    routes = [
        f"/orgs/{org['id']}",
        f"/orgs/{org['id']}/members",
        f"/conversations/{answer['conversation_id']}",
        f"/messages/{answer['id']}/trace",
        "/scopes/me/facts",
        *(f"/scopes/me/documents/{document}" for document in (logbook, note, transcript)),
        f"/scopes/me/documents/{transcript}/passages",
    ]
    searches = [
        ["me", "feline pet animal", NOTE],
        ["me", "blue pot", WAITING_NOTE],
        [team, "server room", TEAM_NOTE],
    ]
    return {
        "replies": {route: ana.get(route).raise_for_status().json() for route in routes},
        "searches": searches,
        "originals": {f"/scopes/me/documents/{logbook}/original": len(LOGBOOK)},
    }


def longest_chain(backup):
    with ZipFile(backup) as archive:
        names = [name for name in archive.namelist() if name.endswith("memory.sqlite")]
        return max(len(manifest.decode(Key(name), archive.read(name))[0].parts) for name in names)


def main(number):
    folder = Path(__file__).with_name(number)
    folder.mkdir(exist_ok=True)
    backup = folder / "backup.zip"
    backup.unlink(missing_ok=True)
    with ScriptedModel() as model, Live(model, **SETTINGS) as site:
        site.start_all()
        key = site.add_user("ana", admin=True)
        with site.client(key) as ana, site.client(site.add_user("ben")) as ben:
            expected = {"api_key": key, **fill(site, ana, ben)}
        site.run("backup", backup)
    assert longest_chain(backup) > 1, "No scope is stored as a base and deltas"
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    print(f"Saved {backup}: {backup.stat().st_size // 1000} KB")


if __name__ == "__main__":
    main(*sys.argv[1:])
