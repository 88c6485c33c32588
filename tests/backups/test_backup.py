"""A backup of a busy installation on S3, restored into an empty home on local disk."""

import json
import secrets
import threading
import zipfile

import pytest

from greppa.backups import archive
from greppa.local.errors import StartError
from tests.support.installation import Installation, run_greppa
from tests.support.journeys import NOTE, found, indexed, remember_and_recall
from tests.support.model import ScriptedModel
from tests.support.processes import wait_until
from tests.support.up import Up

# Enough for the scope to be stored as a base and deltas, rather than whole.
LARGE_FILE = "\n\n".join(f"Serial {secrets.token_hex(400)}" for _ in range(200)).encode()


@pytest.fixture(scope="module")
def source(minio, tmp_path_factory):
    with ScriptedModel() as model, Installation(model.env | minio.environment()) as site:
        site.start_all()
        site.key, site.file = (
            site.add_user("ana", admin=True),
            tmp_path_factory.mktemp("backup") / "greppa.zip",
        )
        with site.client(site.key) as client:
            site.answer = remember_and_recall(client)
            site.document = indexed(client, files={"file": ("serials.txt", LARGE_FILE)})
            accepted, done = [], threading.Event()

            def keep_writing():
                while not done.wait(0.1):
                    note = {"text": f"Parcel number{len(accepted)}"}
                    accepted.append(client.post("/scopes/me/documents", json=note).json()["id"])

            writer = threading.Thread(target=keep_writing)
            writer.start()
            wait_until(lambda: accepted)
            site.accepted_before = list(accepted)
            try:
                site.run("backup", site.file)
            finally:
                done.set()
                writer.join()
        site.without_bucket = site.run(
            "backup",
            site.file.with_name("other.zip"),
            env={"GREPPA_S3_BUCKET": "", "GREPPA_S3_ENDPOINT": ""},
            check=False,
        )
    return site


@pytest.mark.slow
def test_restoring_into_an_empty_home_brings_everything_back(source, tmp_path, model):
    up = Up(tmp_path, model.env)
    up.run("restore", source.file)
    assert (up.home / "secret-key").read_text() == source.env["GREPPA_SECRET_KEY"]
    assert list(up.home.glob("objects/scopes/*/memory.sqlite.parts/*"))
    with up, up.client(source.key) as client:
        assert client.get(f"/messages/{source.answer['id']}").json()["text"] == source.answer["text"]
        assert found(client, "feline pet animal")[0] == NOTE
        assert client.get(f"/scopes/me/documents/{source.document}/original").content == LARGE_FILE
        indexed(client, json={"text": "Written after the restore."})
        for number in range(len(source.accepted_before)):
            assert found(client, f"number{number}").count(f"Parcel number{number}") == 1
        assert "already running" in up.run("restore", source.file, check=False).stderr

    assert "The database is in use" in up.run("restore", source.file, check=False).stderr
    up.run("backup", tmp_path / "stopped.zip")
    assert any(
        name.endswith("memory.sqlite") for name in archive.open_checked(tmp_path / "stopped.zip").namelist()
    )


@pytest.mark.slow
def test_the_file_is_private_and_is_never_overwritten(source):
    assert source.file.stat().st_mode & 0o077 == 0
    assert "Name a new file" in run_greppa("backup", source.file, env=source.env, check=False).stderr


@pytest.mark.slow
def test_a_backup_that_would_lack_the_memories_is_refused(source):
    assert "The object store lacks scopes/" in source.without_bucket.stderr
    assert [path.name for path in source.file.parent.iterdir()] == ["greppa.zip"]


@pytest.mark.slow
def test_a_damaged_file_is_refused(source, tmp_path):
    whole = source.file.read_bytes()
    middle = len(whole) // 2
    for damaged in (b"", whole[:middle], whole[:middle] + bytes(400) + whole[middle + 400 :]):
        (tmp_path / "damaged.zip").write_bytes(damaged)
        with pytest.raises(StartError, match="is damaged"):
            archive.open_checked(tmp_path / "damaged.zip")


@pytest.mark.parametrize(
    ("newer", "name", "message"), [(1, "objects/a", "Upgrade Greppa"), (0, "objects/../a", "is damaged")]
)
def test_a_newer_format_or_a_name_outside_the_store_is_refused(tmp_path, newer, name, message):
    with zipfile.ZipFile(tmp_path / "made.zip", "w") as made:
        made.writestr(archive.DESCRIPTION, json.dumps({"format": archive.FORMAT + newer}))
        for member in (archive.SECRET_KEY, archive.DATABASE, name):
            made.writestr(member, "")
    with pytest.raises(StartError, match=message):
        archive.open_checked(tmp_path / "made.zip")
