"""From a private file to the store: at most one new part, then one conditional swap of the key.

Until that swap nothing refers to the part, so a writer may die at any step without a reader noticing.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from . import blocks
from .blocks import Survey
from .cache import Cache, local_disk
from .errors import CheckpointError, Unavailable
from .keys import Key
from .manifest import INLINE_BYTES, Manifest, Part, part_name
from .remote import Head, LostRace, Remote
from .slots import LocalFile, Published, Slot

# A cold read pays one request for each delta, so beyond this many the newest are merged into one.
MAX_DELTAS = 3
# And it downloads them on top of the base: once they hold this share of the file, a new base is cheaper.
MAX_DELTA_SHARE = 0.1


class Publisher:
    def __init__(self, remote: Remote, cache: Cache) -> None:
        self._remote = remote
        self._cache = cache

    def publish(self, slot: Slot, old: Published | None, file: LocalFile, write_id: str) -> int | None:
        """Publish `file` in place of `old`. Returns the new version, or None if the two are equal.

        The caller holds the slot's writing lock, and has pinned both. Raises LostRace.
        """
        with local_disk(slot.key):
            survey = blocks.survey(file.path, old.file.path if old else None, old.hashes if old else ())
            self._cache.resize(file, survey.size)
            if old and not survey.changed and survey.size == old.head.manifest.size:
                self._cache.keep_spare(slot, file, equal_to=old.file)
                return None
            version = self._commit(slot, old, file, survey, write_id, whole=False)
        if old:
            self._recycle(slot, old.file, file, survey)
        return version

    def rewrite(self, slot: Slot, old: Published, write_id: str) -> int:
        """Publish the same bytes as a base with no deltas."""
        survey = Survey(old.head.manifest.size, old.hashes, frozenset())
        with local_disk(slot.key):
            return self._commit(slot, old, old.file, survey, write_id, whole=True)

    def _commit(
        self,
        slot: Slot,
        old: Published | None,
        file: LocalFile,
        survey: Survey,
        write_id: str,
        *,
        whole: bool,
    ) -> int:
        manifest = (old.head.manifest if old else Manifest()).successor(write_id)
        inline = b""
        parts: tuple[Part, ...] = ()
        held: Mapping[str, frozenset[int]] = {}
        if survey.size <= INLINE_BYTES:
            inline = file.path.read_bytes()
        else:
            kept, delta = _plan(old, survey) if old and not whole else ((), None)
            part = self._upload(slot.key, file, manifest.version, delta)
            parts = (*kept, part)
            if old and delta is not None:
                held = {earlier.name: old.blocks[earlier.name] for earlier in kept[1:]} | {part.name: delta}
        manifest = replace(manifest, size=survey.size, sha256=blocks.digest(survey.hashes), parts=parts)
        sent_at = self._cache.clock()
        try:
            etag = self._remote.swap(slot.key, manifest, inline, expected=old.head.etag if old else None)
        except LostRace as lost:
            if parts and lost.winner and lost.winner.outlived(parts[-1].name):
                with suppress(Unavailable):  # left for `collect`
                    self._remote.remove(slot.key, parts[-1].name)
            raise
        with slot.fetching:
            # A reader in this process may have seen a later head, or a tombstone, in the meantime.
            if slot.current.version < manifest.version if slot.current else old is None:
                self._cache.set_current(slot, Published(file, Head(manifest, b"", etag), survey.hashes, held))
                slot.confirmed_at = sent_at
        return manifest.version

    def _upload(self, key: Key, file: LocalFile, version: int, delta: frozenset[int] | None) -> Part:
        with self._cache.blank(key) as encoded:
            if delta is None:
                blocks.encode_base(file.path, encoded.path)
            else:
                blocks.encode_delta(file.path, encoded.path, delta)
            self._cache.resize(encoded, encoded.path.stat().st_size)
            part = Part(part_name(version, "base" if delta is None else "delta"), encoded.size, file.size)
            self._remote.upload(key, part.name, encoded.path)
        return part

    def _recycle(self, slot: Slot, old: LocalFile, new: LocalFile, survey: Survey) -> None:
        """Patch the generation just replaced into a spare, if nobody reads it and that beats a copy."""
        if old.pins == 1 and len(survey.changed) <= blocks.block_count(survey.size) * MAX_DELTA_SHARE:
            with suppress(OSError, CheckpointError), self._cache.draft(slot, old, consume=True) as spare:
                blocks.copy_blocks(new.path, spare.path, survey.changed)
                self._cache.resize(spare, survey.size)
                self._cache.keep_spare(slot, spare, equal_to=new)


def _plan(old: Published, survey: Survey) -> tuple[tuple[Part, ...], frozenset[int] | None]:
    """The parts to keep and the blocks of the new delta, or nothing and None for a new base.

    A merged delta holds today's bytes of every block that those it replaces held, so it applies to any
    generation between them. It swallows its elders while they are no larger, so each block is sent few times.
    """
    if not old.head.manifest.parts:
        return (), None
    base, *deltas = old.head.manifest.parts
    count = blocks.block_count(survey.size)
    merged = survey.changed
    if len(deltas) >= MAX_DELTAS:
        while len(deltas) >= MAX_DELTAS - 1 or (deltas and len(old.blocks[deltas[-1].name]) <= len(merged)):
            merged |= old.blocks[deltas.pop().name]
        merged = frozenset(block for block in merged if block < count)
    if len(merged) + sum(len(old.blocks[delta.name]) for delta in deltas) > count * MAX_DELTA_SHARE:
        return (), None
    return (base, *deltas), merged
