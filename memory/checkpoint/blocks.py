"""Files as numbered blocks: what changed, the hash, and the encoding of bases and deltas.

The hash of a file is the SHA-256 of its segments' SHA-256s, so a change costs only the segments it touches.
Nothing here holds more than a segment of a file in memory.
"""

import hashlib
import os
import struct
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import zstandard

# The page size of most file systems and databases.
BLOCK_BYTES = 4096
SEGMENT_BLOCKS = 64
SEGMENT_BYTES = SEGMENT_BLOCKS * BLOCK_BYTES
# A quarter larger than at level 1, but unpacked three times as fast, which a cold read waits for.
BASE_LEVEL = -5
_RECORD = struct.Struct(">IH")  # a block's number and length


class DamagedPart(Exception):
    pass


@dataclass(frozen=True)
class Survey:
    size: int
    hashes: list[bytes]
    changed: frozenset[int]


def digest(hashes: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashes)).hexdigest()


def block_count(size: int) -> int:
    return -(-size // BLOCK_BYTES)


def survey(path: Path, before: Path | None, hashes_before: Sequence[bytes]) -> Survey:
    """Compare a file with the one it was copied from, and hash the segments that differ."""
    hashes: list[bytes] = []
    changed: list[int] = []
    with ExitStack() as files:
        new = files.enter_context(path.open("rb"))
        old = files.enter_context(open(before or os.devnull, "rb"))
        while segment := new.read(SEGMENT_BYTES):
            previous = old.read(SEGMENT_BYTES)
            if segment == previous:
                hashes.append(hashes_before[len(hashes)])
                continue
            changed += (
                len(hashes) * SEGMENT_BLOCKS + at // BLOCK_BYTES
                for at in range(0, len(segment), BLOCK_BYTES)
                if segment[at : at + BLOCK_BYTES] != previous[at : at + BLOCK_BYTES]
            )
            hashes.append(hashlib.sha256(segment).digest())
        return Survey(new.tell(), hashes, frozenset(changed))


def rehash(path: Path, hashes_before: Sequence[bytes] = (), changed: Iterable[int] = ()) -> list[bytes]:
    """A file's segment hashes, given those it had before the blocks `changed` were written."""
    count = -(-path.stat().st_size // SEGMENT_BYTES)
    # The last segment can change by being cut, with no block written.
    stale = {block // SEGMENT_BLOCKS for block in changed} | {count - 1, *range(len(hashes_before), count)}
    with path.open("rb") as file, ThreadPoolExecutor(1, thread_name_prefix="checkpoint-hash") as pool:

        def hashes(indexes: range) -> list[bytes]:
            return [
                hashlib.sha256(os.pread(file.fileno(), SEGMENT_BYTES, index * SEGMENT_BYTES)).digest()
                if index in stale
                else hashes_before[index]
                for index in indexes
            ]

        # Hashing is the largest cost of a cold read from a near store, and needs no interpreter lock.
        second_half = pool.submit(hashes, range(count // 2, count))
        return hashes(range(count // 2)) + second_half.result()


def copy_blocks(source: Path, target: Path, blocks: Iterable[int]) -> None:
    """Make `target` equal to `source`, from which it differs only in `blocks` and in length."""
    with source.open("rb") as original, target.open("r+b") as file:
        for block in sorted(blocks):
            file.seek(block * BLOCK_BYTES)
            file.write(os.pread(original.fileno(), BLOCK_BYTES, block * BLOCK_BYTES))
        file.truncate(source.stat().st_size)


def encode_base(source: Path, target: Path) -> None:
    with source.open("rb") as original, target.open("wb") as file:
        zstandard.ZstdCompressor(level=BASE_LEVEL).copy_stream(original, file)


def decode_base(chunks: Iterable[bytes], target: Path) -> None:
    try:
        with zstandard.ZstdDecompressor().stream_writer(target.open("wb"), write_size=SEGMENT_BYTES) as file:
            for chunk in chunks:
                file.write(chunk)
    except zstandard.ZstdError as error:
        raise DamagedPart(str(error)) from error


def encode_delta(source: Path, target: Path, blocks: Iterable[int]) -> None:
    with source.open("rb") as original, zstandard.ZstdCompressor().stream_writer(target.open("wb")) as file:
        for block in sorted(blocks):
            data = os.pread(original.fileno(), BLOCK_BYTES, block * BLOCK_BYTES)
            file.write(_RECORD.pack(block, len(data)) + data)


def apply_delta(delta: Path, target: Path, size: int) -> frozenset[int]:
    """Write a delta's blocks into `target`, cut it to `size`, and return the blocks' numbers."""
    blocks = []
    try:
        with (
            zstandard.ZstdDecompressor().stream_reader(delta.open("rb")) as records,
            target.open("r+b") as file,
        ):
            while header := records.read(_RECORD.size):
                block, length = _RECORD.unpack(header)
                if block * BLOCK_BYTES + length > size:
                    raise DamagedPart("a block lies beyond the end of the file")
                file.seek(block * BLOCK_BYTES)
                file.write(records.read(length))
                blocks.append(block)
            file.truncate(size)
    except (zstandard.ZstdError, struct.error) as error:
        raise DamagedPart(str(error)) from error
    return frozenset(blocks)
