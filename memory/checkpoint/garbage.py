"""Removing from the store. No clock decides what is safe to remove: the versions in the parts' names do.

A part is removed only when no present or future manifest can refer to it. The grace period merely spares
readers and writers that are under way from starting again.
"""

from contextlib import suppress

from .errors import Corrupt
from .keys import Key
from .manifest import Manifest, new_id
from .remote import LostRace, Remote
from .results import Collected
from .writes import until_won


def collect(remote: Remote, key: Key, *, stored_before: float) -> Collected:
    parts = remote.parts(key)
    head = remote.head(key)
    if head is None:  # the parts of a first write, which may yet finish
        return Collected(removed=0, waiting=len(parts))
    manifest = head.manifest
    unused = [part for part in parts if not manifest.refers_to(part.name)]
    due = [part.name for part in unused if manifest.deleted or part.modified <= stored_before]
    if not all(manifest.outlived(name) for name in due):
        # Their writer is dead or very slow. Take the version that it was after, so that it starts again.
        fence = manifest.successor(new_id())
        with suppress(LostRace):
            remote.swap(key, fence, head.inline, expected=head.etag)
            manifest = fence
    doomed = [name for name in due if manifest.outlived(name)]
    for name in doomed:
        remote.remove(key, name)
    return Collected(removed=len(doomed), waiting=len(unused) - len(doomed))


def bury(remote: Remote, key: Key) -> None:
    """Replace the head with a tombstone. It stays: where there is no object, some stores accept any write."""

    def attempt() -> None:
        etag = remote.etag(key)
        try:
            head = remote.head(key)
        except Corrupt:  # damage must not prevent erasure
            head = None
        last = head.manifest if head else Manifest()
        if not last.deleted:
            tombstone = Manifest(version=last.version, deleted=True).successor(new_id())
            remote.swap(key, tombstone, b"", expected=head.etag if head else etag)

    until_won(key, remote.retries, attempt)
