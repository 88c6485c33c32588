"""A backup: one ZIP file with the secret key, the database and the objects.

It holds everything that was accepted before it began. The database is dumped first, so every scope is at
least as new as its row says, and changes that the outbox repeats after a restore do nothing.
"""

import json
import os
import tempfile
import zlib
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import cast
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.apps import apps
from django.conf import settings
from django.core.files.storage import storages

from greppa.backups import database, objects
from greppa.home import Home
from greppa.local.errors import StartError
from greppa.local.progress import step
from memory.checkpoint import Backend

FORMAT = 1
DESCRIPTION = "greppa-backup.json"
SECRET_KEY = "secret-key"
DATABASE = "database.sql"


def create(target: Path) -> None:
    """The file appears only when it is complete, readable by its owner alone, and never replaces another."""
    with tempfile.NamedTemporaryFile(dir=target.parent, prefix=f".{target.name}.") as file:
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            about = {"format": FORMAT, "release": version("greppa"), "made_at": datetime.now(UTC).isoformat()}
            archive.writestr(DESCRIPTION, json.dumps(about))
            archive.writestr(SECRET_KEY, settings.SECRET_KEY)
            _save_data(archive)
        file.flush()
        os.fsync(file.fileno())
        os.link(file.name, target)


def open_checked(source: Path) -> ZipFile:
    """Read all of it, so that nothing is restored from a damaged file."""
    try:
        archive = ZipFile(source)
        found = json.loads(archive.read(DESCRIPTION))["format"]
        if found > FORMAT:
            raise StartError(f"{source} has format {found}, but this release reads {FORMAT}. Upgrade Greppa.")
        paths = [PurePosixPath(name) for name in objects.archived(archive)]
        complete = {SECRET_KEY, DATABASE} <= set(archive.namelist())
        if not complete or archive.testzip() or any(p.is_absolute() or ".." in p.parts for p in paths):
            raise BadZipFile
    except (BadZipFile, zlib.error, KeyError, TypeError, ValueError) as error:
        raise StartError(f"{source} is damaged, or was not made by `greppa backup`.") from error
    return archive


def restore(archive: ZipFile, home: Home) -> None:
    """The database comes last and in one transaction, so an interrupted restore can simply be repeated."""
    url, secret_key = os.environ["DATABASE_URL"], archive.read(SECRET_KEY).decode()
    if not database.is_empty(url):
        raise StartError("The database is in use. Restore into an empty GREPPA_HOME or an empty database.")
    if not objects.names(_store()) <= objects.archived(archive):
        raise StartError("The object store is in use. Restore into an empty GREPPA_HOME or an empty bucket.")
    if os.environ.get("GREPPA_SECRET_KEY", secret_key) != secret_key:
        raise StartError(f"GREPPA_SECRET_KEY is not the backup's. Set it to the archive's file {SECRET_KEY}.")
    home.replace_secret_key(secret_key)
    with step("Restoring the objects"):
        objects.restore(_store(), archive)
    with step("Restoring the database"), tempfile.TemporaryDirectory() as folder:
        database.load(url, Path(archive.extract(DATABASE, folder)))


def _save_data(archive: ZipFile) -> None:
    before = _scopes()
    with step("Saving the database"), archive.open(DATABASE, "w", force_zip64=True) as member:
        database.dump(os.environ["DATABASE_URL"], member)
    found = objects.names(_store())
    after = _scopes()
    if lost := [key for key, published in before.items() if published and key in after and key not in found]:
        raise StartError(
            f"The object store lacks {lost[0]}, so no backup was made. Are GREPPA_HOME and GREPPA_S3_BUCKET "
            "those of this installation?"
        )
    with step("Saving the objects"):
        objects.save(_store(), archive, found=found, scope_keys=before.keys() | after.keys())


def _scopes() -> dict[str, bool]:
    """Each scope's key, and whether it has a file. Looked up late, as Django starts after Postgres."""
    return {scope.key: scope.version > 0 for scope in apps.get_model("memory", "Scope").objects.iterator()}


def _store() -> Backend:
    return cast(Backend, storages["default"])
