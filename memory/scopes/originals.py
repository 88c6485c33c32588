"""Uploaded files, kept in the object store under names that say nothing of their content."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import UUID, uuid4

from greppa.base.database import release_connection
from greppa.base.errors import NotFound, Unavailable
from memory.checkpoint import CheckpointError, ObjectNotFound, StoreError
from memory.checkpoint.retries import Retries
from memory.models import Scope
from memory.scopes.files import object_store
from memory.work import jobs

# Far longer than an upload to the object store takes.
ABANDONED_SECONDS = 3600
# A second try gets past a connection that the store had dropped. More would keep a person waiting.
_RETRIES = Retries(2)


def folder(scope_id: UUID | str) -> str:
    return f"originals/{scope_id}"


def save(scope: Scope, data: bytes) -> str:
    """Stores the data under a new name, and gives that."""
    name = f"{folder(scope.id)}/{uuid4()}"
    store(name, data)
    return name


def store(name: str, content: bytes | Path) -> None:
    """The object is discarded later, unless the transaction that refers to it calls `keep`."""
    jobs.DISCARD.schedule(name, seconds=ABANDONED_SECONDS)
    with _waiting(), tempfile.NamedTemporaryFile() as copy:
        if isinstance(content, bytes):
            copy.write(content)
            copy.flush()
        source = Path(copy.name) if isinstance(content, bytes) else content
        _RETRIES.call(name, lambda: object_store().upload(name, source))


def keep(name: str) -> None:
    jobs.DISCARD.cancel(name)


def discard(name: str) -> None:
    if name:
        jobs.DISCARD.schedule(name)


def chunks(name: str) -> Iterator[bytes]:
    """The object's bytes. That it is missing or out of reach is known before the first is sent on."""
    with _waiting():
        return _RETRIES.download(object_store(), name)


def read(name: str) -> bytes:
    with _waiting():
        return b"".join(_RETRIES.download(object_store(), name))


@contextmanager
def _waiting() -> Iterator[None]:
    release_connection()
    try:
        yield
    except ObjectNotFound:
        raise NotFound("The uploaded file is no longer in the object store. Add it again.") from None
    except (CheckpointError, StoreError, OSError) as error:
        raise Unavailable("The object store is out of reach or full. Try again shortly.") from error
