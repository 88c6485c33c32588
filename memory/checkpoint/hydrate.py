"""From the store to the cache. A generation is lent only once its hash matches its manifest."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from . import blocks
from .backend import ObjectNotFound
from .blocks import DamagedPart
from .cache import Cache, local_disk
from .errors import Corrupt, Deleted, Unavailable
from .keys import Key
from .manifest import Part
from .remote import Head, Remote
from .slots import LocalFile, Published, Slot


class Hydrator:
    def __init__(self, remote: Remote, cache: Cache) -> None:
        self._remote = remote
        self._cache = cache

    @contextmanager
    def pinned(self, slot: Slot, *, at_least: int = 0, ask: bool = True) -> Iterator[Published | None]:
        """The newest generation, or None if there is none. Without `ask`, a cached one will do."""
        found = None if ask else self._cache.pin(slot, at_least)
        if found is None:
            with slot.fetching:
                found = None if ask else self._cache.pin(slot, at_least)
                found = found or self._refresh(slot)
        try:
            if (found.version if found else 0) < at_least:
                holds = f"version {found.version}" if found else "nothing"
                raise Corrupt(slot.key, f"version {at_least} was published, but the store holds {holds}")
            yield found
        finally:
            self._cache.unpin(found)

    def _refresh(self, slot: Slot) -> Published | None:
        asked_at = self._cache.clock()
        known = slot.current
        head = self._remote.head(slot.key, known.head if known and known.file.intact else None)
        for _ in range(self._remote.retries.attempts):
            if head is None or head.manifest.deleted:
                self._cache.set_current(slot, None)
                if head:
                    raise Deleted(slot.key, "it was deleted")
                return None
            try:
                with local_disk(slot.key):
                    self._install(slot, head)
            except ObjectNotFound as error:
                # Collected while we were reading, if the manifest has moved on. Otherwise lost.
                head = self._remote.head(slot.key)
                if head and head.manifest.refers_to(str(error)):
                    raise Corrupt(slot.key, f"its part {error} is missing from the store") from None
            except DamagedPart as error:
                raise Corrupt(slot.key, f"the stored data is damaged: {error}") from None
            else:
                slot.confirmed_at = asked_at
                if found := self._cache.pin(slot):
                    return found
        raise Unavailable(slot.key, "it was replaced faster than it could be read")

    def _install(self, slot: Slot, head: Head) -> None:
        manifest = head.manifest
        old = self._cache.pin(slot)
        try:
            if old and old.head is head:
                return
            if old:
                lacking = [part for part in manifest.parts[1:] if part.name not in old.blocks]
                if not lacking and old.head.manifest.sha256 == manifest.sha256:
                    held = {part.name: old.blocks[part.name] for part in manifest.parts[1:]}
                    self._cache.set_current(slot, replace(old, head=head, blocks=held))
                    return
                if lacking and old.head.manifest.parts[:1] == manifest.parts[:1]:
                    # The damage may be in our own copy, so only a whole download can condemn the store's.
                    with suppress(DamagedPart):
                        self._catch_up(slot, head, old, lacking)
                        return
        finally:
            self._cache.unpin(old)
        self._download(slot, head)

    def _catch_up(self, slot: Slot, head: Head, old: Published, lacking: Sequence[Part]) -> None:
        with self._fetching(slot.key, lacking) as deltas:
            fetched = list(deltas)  # before the old generation is given up
            with self._cache.draft(slot, old.file, consume=True) as file:
                self._complete(slot, head, file, fetched, old)

    def _download(self, slot: Slot, head: Head) -> None:
        parts = head.manifest.parts
        with (
            self._cache.blank(slot.key, head.manifest.size) as file,
            self._fetching(slot.key, parts[1:]) as deltas,
        ):
            if parts:
                self._remote.download(slot.key, parts[0].name, partial(blocks.decode_base, target=file.path))
            else:
                file.path.write_bytes(head.inline)
            self._complete(slot, head, file, deltas, None)

    def _complete(
        self,
        slot: Slot,
        head: Head,
        file: LocalFile,
        deltas: Iterable[tuple[Part, Path]],
        old: Published | None,
    ) -> None:
        """Apply the deltas, verify the result, and make it the current generation."""
        applied = {part.name: blocks.apply_delta(path, file.path, part.size) for part, path in deltas}
        hashes = blocks.rehash(file.path, old.hashes if old else (), frozenset().union(*applied.values()))
        if blocks.digest(hashes) != head.manifest.sha256:
            raise DamagedPart(f"version {head.manifest.version} does not match its SHA-256")
        known = {**(old.blocks if old else {}), **applied}
        held = {part.name: known[part.name] for part in head.manifest.parts[1:]}
        file.seal()
        self._cache.resize(file, head.manifest.size)
        self._cache.set_current(slot, Published(file, head, hashes, held))

    @contextmanager
    def _fetching(self, key: Key, deltas: Sequence[Part]) -> Iterator[Iterator[tuple[Part, Path]]]:
        """Download deltas side by side while the block runs. Iterating waits for each in turn."""
        if not deltas:
            yield iter(())
            return
        with (
            self._cache.blank(key, sum(part.stored for part in deltas)) as scratch,
            ThreadPoolExecutor(len(deltas), thread_name_prefix="checkpoint-fetch") as pool,
        ):

            def fetch(part: Part) -> tuple[Part, Path]:
                path = scratch.path.with_name(part.name)
                self._remote.download(key, part.name, partial(_save, target=path))
                return part, path

            yield pool.map(fetch, deltas)


def _save(chunks: Iterable[bytes], target: Path) -> None:
    with target.open("wb") as file:
        file.writelines(chunks)
