"""Local files within a budget. What is in use or unpublished is never evicted: the excess is reported."""

import shutil
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import Unavailable
from .folder import Folder
from .keys import Key
from .slots import Dirty, LocalFile, Published, Slot


@contextmanager
def local_disk(key: Key) -> Iterator[None]:
    """Report a failure of the cache's disk as a passing fault of this key."""
    try:
        yield
    except OSError as error:
        raise Unavailable(key, f"the cache folder failed: {error}") from error


class Cache:
    def __init__(self, parent: Path, *, max_open: int, max_bytes: int, clock: Callable[[], float]) -> None:
        self.folder = Folder(parent)
        self.max_open = max_open
        self.max_bytes = max_bytes
        self.clock = clock
        self.bytes = 0
        self._slots: OrderedDict[Key, Slot] = OrderedDict()  # least recently used first
        self._mutex = threading.Lock()
        self._litter: list[LocalFile] = []

    @contextmanager
    def slot(self, key: Key, *, touch: bool = True) -> Iterator[Slot]:
        """The key's slot, safe from eviction. Housekeeping does not `touch`, so that idle keys stay idle."""
        with self._mutex:
            slot = self._slots.get(key) or self._slots.setdefault(key, Slot(key))
            slot.users += 1
        try:
            yield slot
        finally:
            with self._changing():
                slot.users -= 1
                if touch:
                    slot.used_at = self.clock()
                    self._slots.move_to_end(key)
                if not slot.busy and slot.current is None:
                    self._evict(slot)

    def slots(self) -> list[Slot]:
        with self._mutex:
            return list(self._slots.values())

    def evict_unused_since(self, moment: float) -> None:
        with self._changing():
            for slot in list(self._slots.values()):
                if not slot.busy and slot.used_at <= moment:
                    self._evict(slot)

    def pin(self, slot: Slot, at_least: int = 0) -> Published | None:
        """The cached generation if it is new enough. The caller unpins its file."""
        with self._mutex:
            current = slot.current
            if current is None or current.version < at_least or not current.file.intact:
                return None
            current.file.pins += 1
            return current

    def pin_dirty(self, slot: Slot) -> Dirty | None:
        with self._mutex:
            if slot.dirty:
                slot.dirty.file.pins += 1
            return slot.dirty

    def unpin(self, holder: Published | Dirty | LocalFile | None) -> None:
        with self._changing():
            self._unpin(holder)

    def set_current(self, slot: Slot, current: Published | None) -> None:
        with self._changing():
            if current:
                current.file.pins += 1
            if not (current and slot.current and current.file is slot.current.file):
                self._drop_spare(slot)
            self._unpin(slot.current)
            slot.current = current

    def set_dirty(self, slot: Slot, dirty: Dirty | None) -> None:
        with self._changing():
            if dirty:
                dirty.file.pins += 1
            self._unpin(slot.dirty)
            slot.dirty = dirty

    def keep_spare(self, slot: Slot, spare: LocalFile, *, equal_to: LocalFile) -> None:
        with self._changing():
            if slot.spare is None and slot.current and slot.current.file is equal_to:
                spare.pins += 1
                slot.spare = spare

    @contextmanager
    def blank(self, key: Key, expected_size: int = 0) -> Iterator[LocalFile]:
        """A path with no file yet, in a folder of its own, pinned for the block."""
        with local_disk(key):
            file = LocalFile(self.folder.new_room() / key.name, 0)
        try:
            self.resize(file, expected_size)
            yield file
        finally:
            self.unpin(file)

    @contextmanager
    def draft(self, slot: Slot, source: LocalFile | None, *, consume: bool = False) -> Iterator[LocalFile]:
        """A private file equal to `source`, which the caller has pinned.

        It is the spare if there is one. With `consume`, it is `source` itself if nobody else holds that.
        """
        size = source.size if source else 0
        reused = self._take(slot, source, consume) if source else None
        try:
            with self.blank(slot.key, size) as draft:
                with local_disk(slot.key):
                    if reused:
                        reused.path.rename(draft.path)
                    elif source:
                        shutil.copyfile(source.path, draft.path)
                yield draft
        finally:
            self.unpin(reused)

    def resize(self, file: LocalFile, size: int) -> None:
        with self._changing():
            self.bytes += size - file.size
            file.size = size

    def _take(self, slot: Slot, source: LocalFile, consume: bool) -> LocalFile | None:
        """A pinned file equal to `source` that may be moved away, and so no longer counts in the budget."""
        with self._mutex:
            is_current = slot.current is not None and slot.current.file is source
            if is_current and slot.spare and slot.spare.pins == 1:
                taken, slot.spare = slot.spare, None
            elif consume and is_current and source.pins == 2:
                taken, slot.current = source, None
            elif consume and not is_current and source.pins == 1:
                taken = source
                taken.pins += 1
            else:
                return None
            self.bytes -= taken.size
            taken.size = 0
            return taken

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Hold the mutex, then return to the budget. Removing a large file is slow, so that comes after."""
        with self._mutex:
            yield
            self._trim()
            litter, self._litter = self._litter, []
        for file in litter:
            shutil.rmtree(file.path.parent, ignore_errors=True)

    def _trim(self) -> None:
        if self.bytes <= self.max_bytes and len(self._slots) <= self.max_open:
            return
        for slot in self._slots.values():
            if self.bytes > self.max_bytes:
                self._drop_spare(slot)
        for slot in list(self._slots.values()):
            if not slot.busy and (self.bytes > self.max_bytes or len(self._slots) > self.max_open):
                self._evict(slot)

    def _evict(self, slot: Slot) -> None:
        self._drop_spare(slot)
        self._unpin(slot.current)
        slot.current = None
        del self._slots[slot.key]

    def _drop_spare(self, slot: Slot) -> None:
        self._unpin(slot.spare)
        slot.spare = None

    def _unpin(self, holder: Published | Dirty | LocalFile | None) -> None:
        if holder is None:
            return
        file = holder if isinstance(holder, LocalFile) else holder.file
        file.pins -= 1
        if file.pins == 0:
            self.bytes -= file.size
            self._litter.append(file)
