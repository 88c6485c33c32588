"""Keys and parts in a store, with retries. A swap whose reply is lost takes effect at most once."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .backend import Backend, ConditionFailed, Listed, ObjectNotFound, StoreError
from .errors import InvalidKey, Unavailable
from .keys import PARTS_SUFFIX, Key
from .manifest import HISTORY, MAX_OBJECT_BYTES, Manifest, decode, encode
from .retries import Retries


@dataclass(frozen=True)
class Head:
    """What a key holds."""

    manifest: Manifest
    inline: bytes
    etag: str


class LostRace(Exception):
    """Another writer replaced the head first."""

    def __init__(self, winner: Manifest | None) -> None:
        self.winner = winner


class Remote:
    def __init__(self, backend: Backend, base_path: str, retries: Retries) -> None:
        self.retries = retries
        self.counts: Counter[str] = Counter()
        self._backend = backend
        self._base = f"{Key(base_path.removesuffix('/'))}/" if base_path else ""
        self._counting = threading.Lock()

    def head(self, key: Key, known: Head | None = None) -> Head | None:
        """The key's head, which is `known` itself if nothing has changed. One request."""
        unless = known.etag if known else None
        try:
            fetched = self.retries.call(key, lambda: self._backend.fetch(self._name(key), unless=unless))
        except ObjectNotFound:
            return None
        if fetched is None:
            return known
        self._count("downloaded_bytes", len(fetched.data))
        return Head(*decode(key, fetched.data), fetched.etag)

    def etag(self, key: Key) -> str | None:
        """The ETag of whatever the key holds, readable or not."""
        with suppress(ObjectNotFound):
            if fetched := self.retries.call(key, lambda: self._backend.fetch(self._name(key))):
                return fetched.etag
        return None

    def swap(self, key: Key, manifest: Manifest, inline: bytes, *, expected: str | None) -> str:
        """Publish a head and return its ETag (empty if already replaced again), or raise LostRace."""
        data = encode(manifest, inline)
        tries = 0

        def request() -> str:
            nonlocal tries
            tries += 1
            self._count("uploaded_bytes", len(data))
            try:
                return self._backend.swap(self._name(key), data, expected=expected)
            except ConditionFailed:
                return self._outcome(key, manifest, expected, in_doubt=tries > 1)

        etag = self.retries.call(key, request)
        self._count("publishes")
        return etag

    def _outcome(self, key: Key, ours: Manifest, expected: str | None, *, in_doubt: bool) -> str:
        """After a failed condition: the winner may be an earlier try of ours, whose reply was lost."""
        head = self.head(key)
        if (head.etag if head else None) == expected:
            raise StoreError("another conditional write was in progress")
        if head and ours.writes[0] in head.manifest.writes:
            return head.etag if head.manifest == ours else ""
        if head and in_doubt and head.manifest.version - ours.version >= HISTORY:
            raise Unavailable(key, "a reply was lost, and it is no longer known if the write was published")
        self._count("conflicts")
        raise LostRace(head.manifest if head else None)

    def upload(self, key: Key, part: str, source: Path) -> None:
        def request() -> None:
            self._count("uploaded_bytes", source.stat().st_size)
            self._backend.upload(self._parts(key) + part, source)

        self.retries.call(key, request)

    def download(self, key: Key, part: str, receive: Callable[[Iterator[bytes]], None]) -> None:
        """Hand a part's bytes to `receive`, from the start again after a failure. Raises ObjectNotFound."""

        def chunks() -> Iterator[bytes]:
            for chunk in self._backend.download(self._parts(key) + part):
                self._count("downloaded_bytes", len(chunk))
                yield chunk

        try:
            self.retries.call(key, lambda: receive(chunks()))
        except ObjectNotFound:
            raise ObjectNotFound(part) from None

    def remove(self, key: Key, part: str) -> None:
        self.retries.call(key, lambda: self._backend.remove(self._parts(key) + part))

    def parts(self, key: Key) -> list[Listed]:
        """Every stored part of the key, whether or not anything refers to it."""
        folder = self._parts(key)
        listed = self.retries.call(key, lambda: self._backend.scan(folder))
        return [Listed(item.name.removeprefix(folder), item.size, item.modified) for item in listed]

    def candidates(self, folder: str) -> list[Key]:
        """The objects below `folder` whose name and size allow them to be heads."""
        below = f"{Key(folder.removesuffix('/'))}/" if folder else ""
        keys = []
        for item in self.retries.call(below or "/", lambda: self._backend.scan(self._base + below)):
            if item.size <= MAX_OBJECT_BYTES:
                with suppress(InvalidKey):
                    keys.append(Key(item.name.removeprefix(self._base)))
        return sorted(keys)

    def _name(self, key: Key) -> str:
        return self._base + key.path

    def _parts(self, key: Key) -> str:
        return f"{self._name(key)}{PARTS_SUFFIX}/"

    def _count(self, what: str, amount: int = 1) -> None:
        with self._counting:
            self.counts[what] += amount
