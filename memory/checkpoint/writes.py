"""Callbacks on private copies. The loser of a race starts again from the winner; nothing is applied twice."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

from .cache import Cache
from .errors import CheckpointError, Conflict, Deleted, Missing, ReplayFailed, Unavailable
from .hydrate import Hydrator
from .keys import Key
from .manifest import new_id
from .publish import Publisher
from .remote import LostRace
from .results import Written
from .retries import Retries
from .slots import Dirty, LocalFile, Pending, Published, Slot

T = TypeVar("T")
Change = Callable[[Path, bool], T]


def until_won(key: Key, retries: Retries, attempt: Callable[[], T]) -> T:
    for number in range(retries.attempts):
        try:
            return attempt()
        except LostRace:
            retries.pause(number)
    raise Conflict(key, f"other writers published first, {retries.attempts} times in a row; try again")


class Writes:
    """Every method is called with the slot's writing lock held."""

    def __init__(self, cache: Cache, hydrator: Hydrator, publisher: Publisher, retries: Retries) -> None:
        self._cache = cache
        self._hydrator = hydrator
        self._publisher = publisher
        self._retries = retries

    def immediate(self, slot: Slot, change: Change[T], at_least: int) -> Written[T]:
        def attempt() -> Written[T]:
            with (
                self._hydrator.pinned(slot, at_least=at_least) as old,
                self._changed(slot, old.file if old else None, change) as (file, value),
            ):
                version = self._publisher.publish(slot, old, file, new_id()) if file else None
                return Written(version or _version(old), value, published=version is not None)

        return until_won(slot.key, self._retries, attempt)

    def deferred(self, slot: Slot, change: Change[T], at_least: int) -> Written[T]:
        with self.rebased(slot, at_least=at_least, ask=False) as old:
            latest = slot.dirty or old
            with self._changed(slot, latest.file if latest else None, change) as (file, value):
                if not slot.pending:
                    slot.pending_since = self._cache.clock()
                # Kept even if it changed nothing here: on another writer's result it might.
                slot.pending.append(Pending(new_id(), change))
                if file:
                    self._cache.set_dirty(slot, Dirty(file, _etag(old)))
            return Written(_version(old), value, published=False)

    def flush(self, slot: Slot) -> None:
        def attempt() -> None:
            with self.rebased(slot) as old:
                if slot.dirty:
                    # Under the last write's id, by which `rebased` will know it if the reply is lost.
                    self._publisher.publish(slot, old, slot.dirty.file, slot.pending[-1].id)
                self.discard(slot)

        if slot.pending:
            until_won(slot.key, self._retries, attempt)
        if slot.dropped:
            dropped, slot.dropped = slot.dropped, []
            cause = (
                f"{len(dropped)} deferred writes failed on replay and were dropped; any others are published"
            )
            raise ReplayFailed(slot.key, cause) from ExceptionGroup("failed replays", dropped)

    def compact(self, slot: Slot) -> int:
        def attempt() -> int:
            with self._hydrator.pinned(slot) as old:
                if old is None:
                    raise Missing(slot.key, "nothing is stored under this key")
                if len(old.head.manifest.parts) <= 1:
                    return old.version
                return self._publisher.rewrite(slot, old, new_id())

        return until_won(slot.key, self._retries, attempt)

    def discard(self, slot: Slot) -> None:
        self._cache.set_dirty(slot, None)
        slot.pending = []

    @contextmanager
    def rebased(self, slot: Slot, *, at_least: int = 0, ask: bool = True) -> Iterator[Published | None]:
        """The newest published generation, with `slot.dirty` holding the pending writes applied to it."""
        with ExitStack() as stack:
            try:
                old = stack.enter_context(self._hydrator.pinned(slot, at_least=at_least, ask=ask))
            except Deleted:
                self.discard(slot)
                raise
            if slot.pending and not (slot.dirty and slot.dirty.follows(old)):
                self._replay(slot, old)
            yield old

    def _replay(self, slot: Slot, old: Published | None) -> None:
        published = old.head.manifest.writes if old else ()
        done = max((n for n, write in enumerate(slot.pending, 1) if write.id in published), default=0)
        slot.pending = slot.pending[done:]
        while slot.pending:
            with self._cache.draft(slot, old.file if old else None) as file:
                if self._apply_pending(slot, file):
                    self._cache.set_dirty(slot, Dirty(file, _etag(old)) if self._finish(file) else None)
                    return
        self.discard(slot)

    def _apply_pending(self, slot: Slot, file: LocalFile) -> bool:
        """False if a write raised. It is dropped, and so is the file, which it may have half changed."""
        for write in slot.pending:
            try:
                write.change(file.path, file.path.exists())
            except OSError:  # the disk's fault, not the write's
                raise
            except Exception as error:
                slot.pending.remove(write)
                slot.dropped.append(error)
                return False
        return True

    @contextmanager
    def _changed(
        self, slot: Slot, source: LocalFile | None, change: Change[T]
    ) -> Iterator[tuple[LocalFile | None, T]]:
        """A copy of `source` after the callback (None if it created no file), and the callback's result."""
        with self._cache.draft(slot, source) as file:
            value = change(file.path, source is not None)
            exists = self._finish(file)
            if not file.path.parent.exists():
                raise Unavailable(slot.key, "the cache folder was emptied during the write")
            if source and not exists:
                raise CheckpointError(slot.key, "the callback removed the file; use delete for that")
            yield (file if exists else None), value

    def _finish(self, file: LocalFile) -> bool:
        """Seal and count what the callbacks left. False if that is no file."""
        try:
            file.seal()
            self._cache.resize(file, file.path.stat().st_size)
        except FileNotFoundError:
            return False
        return True


def _version(generation: Published | None) -> int:
    return generation.version if generation else 0


def _etag(generation: Published | None) -> str | None:
    return generation.head.etag if generation else None
