"""What Checkpoint needs from a store. A backend makes one try per call: retries belong to the caller."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

# Large enough that the cost per call vanishes, small enough to stay in the processor's cache.
CHUNK_BYTES = 256 * 1024


class StoreError(Exception):
    """The store failed. Unless `permanent`, the request may have taken effect and may be repeated."""

    def __init__(self, cause: str, *, permanent: bool = False, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.permanent = permanent
        self.retry_after = retry_after


class ObjectNotFound(Exception):
    """The store answered, and has no such object."""


class ConditionFailed(Exception):
    """The object is not in the expected state. This request changed nothing."""


@dataclass(frozen=True)
class Fetched:
    data: bytes
    etag: str


@dataclass(frozen=True)
class Listed:
    name: str
    size: int
    modified: float


class Backend(Protocol):
    """Every method may raise StoreError, and may be called from several threads."""

    def fetch(self, name: str, *, unless: str | None = None) -> Fetched | None:
        """A small object's bytes with their ETag, or None if that is `unless`. Raises ObjectNotFound."""

    def swap(self, name: str, data: bytes, *, expected: str | None) -> str:
        """Replace a small object atomically and durably, and return its new ETag.

        Raises ConditionFailed unless its ETag is `expected`; None expects no object.
        """

    def upload(self, name: str, source: Path) -> None:
        """Store a file durably, under a name that nobody reads before this returns."""

    def download(self, name: str) -> Iterator[bytes]:
        """An object's bytes, in chunks. Raises ObjectNotFound."""

    def remove(self, name: str) -> None:
        """Remove an object if it exists."""

    def scan(self, folder: str) -> list[Listed]:
        """Every object at any depth below `folder`, which is empty or ends with a slash."""
