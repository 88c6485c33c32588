"""What one process knows about one key."""

import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .keys import Key
from .remote import Head


@dataclass(eq=False)
class LocalFile:
    """A file in the cache. It is removed with its last pin, and changed only by a sole holder."""

    path: Path
    size: int
    pins: int = 1

    def seal(self) -> None:
        """Mark the file as finished, with a modification time that no later write could leave in place."""
        os.utime(self.path, ns=(0, 0))

    @property
    def intact(self) -> bool:
        """False if it was removed or written to since sealing. Building on it would publish a wrong hash."""
        try:
            return self.path.stat().st_mtime_ns == 0
        except OSError:
            return False


@dataclass(frozen=True)
class Published:
    """A published generation, on local disk."""

    file: LocalFile
    head: Head
    hashes: list[bytes]
    blocks: Mapping[str, frozenset[int]]  # what each of the manifest's deltas holds, for merging them

    @property
    def version(self) -> int:
        return self.head.manifest.version


@dataclass(frozen=True)
class Dirty:
    """The result of the deferred writes, applied to the head with this ETag."""

    file: LocalFile
    etag: str | None

    def follows(self, published: Published | None) -> bool:
        return self.etag == (published.head.etag if published else None) and self.file.intact


@dataclass(frozen=True)
class Pending:
    id: str
    change: Callable[[Path, bool], object]


@dataclass(eq=False)
class Slot:
    key: Key
    users: int = 0
    used_at: float = 0.0
    confirmed_at: float = 0.0
    current: Published | None = None
    spare: LocalFile | None = None  # equal to `current`, so that the next write need not copy
    dirty: Dirty | None = None
    pending: list[Pending] = field(default_factory=list)
    pending_since: float = 0.0
    dropped: list[Exception] = field(default_factory=list)  # from replays, until a flush reports them
    # Taken in this order. An upload holds only `writing`, which readers of published data never take.
    writing: threading.Lock = field(default_factory=threading.Lock)
    fetching: threading.Lock = field(default_factory=threading.Lock)

    @property
    def busy(self) -> bool:
        return bool(self.users or self.pending or self.dropped)
