"""The object store in an archive. A scope is copied as one generation: a manifest and exactly its parts."""

import shutil
import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from zipfile import ZipFile

from greppa.local.errors import StartError
from memory.checkpoint import Backend, Key, ObjectNotFound, manifest
from memory.checkpoint.keys import PARTS_SUFFIX
from memory.checkpoint.retries import Retries

FOLDER = "objects/"
# A part can vanish only between a compaction and the next reading of the manifest, which is rare.
ATTEMPTS = 3
# Among thousands of requests, some meet a dropped connection or a passing 503.
_RETRIES = Retries(5)


def names(store: Backend) -> set[str]:
    """Every object, without the writes in progress, whose names start with a dot."""
    listed = _RETRIES.call("/", lambda: store.scan(""))
    return {item.name for item in listed if not Path(item.name).name.startswith(".")}


def archived(archive: ZipFile) -> set[str]:
    return {name.removeprefix(FOLDER) for name in archive.namelist() if name.startswith(FOLDER)}


def save(store: Backend, archive: ZipFile, *, found: set[str], scope_keys: set[str]) -> None:
    for name in sorted(found):
        if name in scope_keys:
            _save_scope(store, archive, name)
        elif not Path(name).parent.name.endswith(PARTS_SUFFIX):
            _save_if_there(store, archive, name)


def restore(store: Backend, archive: ZipFile) -> None:
    for name in archived(archive):
        with archive.open(FOLDER + name) as source, tempfile.NamedTemporaryFile() as copy:
            shutil.copyfileobj(source, copy)
            copy.flush()
            _RETRIES.call(name, partial(store.upload, name, Path(copy.name)))


def _save_scope(store: Backend, archive: ZipFile, key: str) -> None:
    saved: set[str] = set()
    for _ in range(ATTEMPTS):
        data = b"".join(_RETRIES.download(store, key))
        parts = {f"{key}{PARTS_SUFFIX}/{part.name}" for part in manifest.decode(Key(key), data)[0].parts}
        saved |= {part for part in parts - saved if _save_if_there(store, archive, part)}
        if parts <= saved:
            _write(archive, key, [data])
            return
    raise StartError(f"A part of {key} is missing from the object store, so no backup was made.")


def _save_if_there(store: Backend, archive: ZipFile, name: str) -> bool:
    try:
        chunks = _RETRIES.download(store, name)
    except ObjectNotFound:
        return False
    _write(archive, name, chunks)
    return True


def _write(archive: ZipFile, name: str, chunks: Iterable[bytes]) -> None:
    with archive.open(FOLDER + name, "w", force_zip64=True) as member:
        for chunk in chunks:
            member.write(chunk)
