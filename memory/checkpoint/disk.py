"""A folder as a store. Comparing and replacing happen under one lock that all processes share."""

import fcntl
import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .backend import CHUNK_BYTES, ConditionFailed, Fetched, Listed, ObjectNotFound, StoreError

# A swap holds the lock for milliseconds. Whoever holds it this long is frozen, and must not freeze us.
LOCK_SECONDS = 5.0


class DiskBackend:
    location: str | os.PathLike[str]

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.location = os.path.abspath(root)

    def fetch(self, name: str, *, unless: str | None = None) -> Fetched | None:
        with _translated(), self._reading(name) as path:
            data = path.read_bytes()
        etag = _etag(data)
        return None if etag == unless else Fetched(data, etag)

    def swap(self, name: str, data: bytes, *, expected: str | None) -> str:
        path = Path(self.location, name)
        # One fixed name, so that the next swap overwrites whatever a killed one left.
        staged = path.with_name(f".{path.name}.new")
        with _translated(), _durable_folder(path.parent) as folder:
            _lock(folder)
            if (_etag(path.read_bytes()) if path.exists() else None) != expected:
                raise ConditionFailed(name)
            try:
                with open(staged, "wb", opener=_private) as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                staged.replace(path)
            finally:
                staged.unlink(missing_ok=True)
        return _etag(data)

    def upload(self, name: str, source: Path) -> None:
        path = Path(self.location, name)
        with (
            _translated(),
            _durable_folder(path.parent),
            source.open("rb") as original,
            open(path, "wb", opener=_private) as file,
        ):
            shutil.copyfileobj(original, file, CHUNK_BYTES)
            file.flush()
            os.fsync(file.fileno())

    def download(self, name: str) -> Iterator[bytes]:
        with _translated(), self._reading(name) as path, path.open("rb") as file:
            while chunk := file.read(CHUNK_BYTES):
                yield chunk

    def remove(self, name: str) -> None:
        with _translated():
            Path(self.location, name).unlink(missing_ok=True)

    def scan(self, folder: str) -> list[Listed]:
        found = []
        with _translated():
            for parent, _, names in os.walk(Path(self.location, folder), onerror=_raise_unless_absent):
                for path in (Path(parent, name) for name in names):
                    with suppress(FileNotFoundError):
                        stat = path.stat()
                        name = path.relative_to(self.location).as_posix()
                        found.append(Listed(name, stat.st_size, stat.st_mtime))
        return found

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        try:
            yield Path(self.location, name)
        except FileNotFoundError:
            raise ObjectNotFound(name) from None


def _etag(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _raise_unless_absent(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise error


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        lasting = PermissionError | IsADirectoryError | NotADirectoryError | FileExistsError
        raise StoreError(str(error), permanent=isinstance(error, lasting)) from error


@contextmanager
def _durable_folder(path: Path) -> Iterator[int]:
    """The folder's descriptor. The folder, and the names that the block adds to it, survive a power cut."""
    if not path.is_dir():
        with _durable_folder(path.parent):
            path.mkdir(exist_ok=True)
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _lock(descriptor: int) -> None:
    deadline = time.monotonic() + LOCK_SECONDS
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.002)
    raise StoreError(f"another process has held the folder's lock for {LOCK_SECONDS:g} seconds")
