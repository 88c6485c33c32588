"""The object at a key: a small file's own bytes, if any, followed by the manifest. See docs/checkpoint.md.

Every manifest has a higher version than the one it replaces, so an ETag never comes back.
"""

import json
import secrets
import struct
import zlib
from dataclasses import asdict, dataclass, replace
from typing import Self

from .errors import Corrupt, NewerFormat
from .keys import Key

FORMAT = 1
MAGIC = b"CHECKPNT"
# The manifest's length, its CRC-32, the format and the magic. Every later format ends in the last two.
_TRAILER = struct.Struct(">III8s")
# Up to this size one request with the whole file is quicker than a delta and a manifest.
INLINE_BYTES = 256 * 1024
# Anything larger is somebody else's object.
MAX_OBJECT_BYTES = INLINE_BYTES + 64 * 1024
# How many later publishes may pass before a writer whose reply was lost can no longer tell if it won.
HISTORY = 32


def new_id() -> str:
    return secrets.token_hex(8)


@dataclass(frozen=True)
class Part:
    """An immutable object. Only the manifest of the version in its name can be the first to refer to it."""

    name: str
    stored: int  # the object's bytes
    size: int  # the file's bytes once this part is applied

    @property
    def version(self) -> int:
        return part_version(self.name)


def part_name(version: int, kind: str) -> str:
    return f"{version}-{new_id()}.{kind}"


def part_version(name: str) -> int:
    return int(name.partition("-")[0])


@dataclass(frozen=True)
class Manifest:
    version: int = 0
    size: int = 0
    sha256: str = ""
    parts: tuple[Part, ...] = ()  # a base, then its deltas in order; none if the file is inline
    writes: tuple[str, ...] = ()  # the ids of the latest publishes, newest first
    deleted: bool = False

    def successor(self, write_id: str) -> Self:
        return replace(self, version=self.version + 1, writes=(write_id, *self.writes)[:HISTORY])

    def refers_to(self, name: str) -> bool:
        return any(part.name == name for part in self.parts)

    def outlived(self, name: str) -> bool:
        """Whether neither this manifest nor any later one can refer to the part."""
        return self.deleted or (part_version(name) <= self.version and not self.refers_to(name))


def encode(manifest: Manifest, inline: bytes = b"") -> bytes:
    text = json.dumps(asdict(manifest), separators=(",", ":")).encode()
    return inline + text + _TRAILER.pack(len(text), zlib.crc32(text), FORMAT, MAGIC)


def decode(key: Key, data: bytes) -> tuple[Manifest, bytes]:
    """The manifest and the inline bytes."""
    end = len(data) - _TRAILER.size
    if end < 0 or not data.endswith(MAGIC):
        raise Corrupt(key, "the stored object is cut short, or was not written by Checkpoint")
    length, checksum, stored_format, _ = _TRAILER.unpack_from(data, end)
    if stored_format > FORMAT:
        raise NewerFormat(key, f"stored in format {stored_format}, but this release reads {FORMAT}; upgrade")
    text = data[end - length : end]
    if not 0 < length <= end or zlib.crc32(text) != checksum:
        raise Corrupt(key, "the stored manifest is damaged")
    fields = json.loads(text)
    fields |= {"parts": tuple(Part(**part) for part in fields["parts"]), "writes": tuple(fields["writes"])}
    return Manifest(**fields), data[: end - length]
