"""What ranking needs of one revision, as arrays with one row for each passage, in the order of their ids.

A snapshot never changes. The next one shares every block of vectors that the write left alone.
"""

from dataclasses import dataclass, replace
from typing import Any

import apsw
import numpy as np
from numpy.typing import NDArray

from memory.store import vectors
from memory.store.records import DOCUMENT_KINDS
from memory.store.vectors import Bytes, Floats, Ids

# A write copies the blocks that it touches: 1.5 MB each with the default model.
BLOCK_ROWS = 4096
# What the columns take for each passage, besides its vector.
ROW_BYTES = 8 + 8 + 4 + 1 + 4 + 4 + 4
NO_SPEAKER = -1
NO_DAY = -(2**31)
_MICROS_A_DAY = 86_400_000_000


@dataclass(frozen=True, slots=True)
class Snapshot:
    columns: dict[str, NDArray[Any]]
    speakers: dict[str, int]
    blocks: tuple[Bytes, ...] | None  # None where the vectors stay in the file

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def ids(self) -> Ids:
        return self.columns["id"]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (*self.columns.values(), *(self.blocks or ())))

    def similarities(self, query: Floats) -> Floats:
        """The cosine of every row, and minus infinity for a passage without a vector."""
        dots = np.concatenate(
            [np.einsum("ij,j->i", block.astype(np.float32), query) for block in self.blocks]
        )
        scale = self.columns["scale"]
        return np.where(scale > 0, dots * scale / np.linalg.norm(query), -np.inf).astype(np.float32)


def load(db: apsw.Connection, *, dimension: int | None) -> Snapshot:
    """Read a whole file, with its vectors if their `dimension` is given."""
    empty = Snapshot(_columns([], {}), {}, None if dimension is None else ())
    return advance(db, empty, [], dimension=dimension)


def advance(
    db: apsw.Connection, earlier: Snapshot, removed: list[range], *, dimension: int | None
) -> Snapshot:
    """The snapshot of `db`, made from an ancestor's by reading only the passages added since."""
    last = int(earlier.ids[-1]) if len(earlier) else 0
    kept = _without(earlier, removed) if removed else earlier
    speakers = dict(kept.speakers)
    rows = db.execute(
        """SELECT p.id, p.document, p.size, d.kind, d.at, p.speaker
        FROM passages p JOIN documents d ON d.first = p.document WHERE p.id > ? ORDER BY p.id""",
        (last,),
    )
    parts = [kept.columns]
    blocks = list(kept.blocks or ())
    while batch := [row for _, row in zip(range(BLOCK_ROWS), rows, strict=False)]:
        added = _columns(batch, speakers)
        parts.append(added)
        if dimension is not None:
            block = vectors.read(db, added["id"], dimension)
            squares = np.einsum("ij,ij->i", block, block, dtype=np.int32)
            np.divide(1, np.sqrt(squares), out=added["scale"], where=squares > 0)
            if blocks and len(blocks[-1]) + len(block) <= BLOCK_ROWS:
                block = np.concatenate([blocks.pop(), block])
            blocks.append(block)
    columns = {name: np.concatenate([part[name] for part in parts]) for name in kept.columns}
    return Snapshot(columns, speakers, None if dimension is None else tuple(blocks))


def _columns(rows: list[Any], speakers: dict[str, int]) -> dict[str, NDArray[Any]]:
    ids, documents, sizes, kinds, times, names = zip(*rows, strict=True) if rows else [()] * 6
    numbers = [speakers.setdefault(name, len(speakers)) if name else NO_SPEAKER for name in names]
    return {
        "id": np.array(ids, dtype=np.int64),
        "document": np.array(documents, dtype=np.int64),
        "size": np.array(sizes, dtype=np.int32),
        "kind": np.array([DOCUMENT_KINDS.index(kind) for kind in kinds], dtype=np.int8),
        "day": np.array([NO_DAY if at is None else at // _MICROS_A_DAY for at in times], dtype=np.int32),
        "speaker": np.array(numbers, dtype=np.int32),
        "scale": np.zeros(len(ids), dtype=np.float32),  # 1 / the vector's length, 0 without one
    }


def _without(snapshot: Snapshot, removed: list[range]) -> Snapshot:
    keep = np.ones(len(snapshot), dtype=bool)
    for ids in removed:
        keep[snapshot.ids.searchsorted(ids.start) : snapshot.ids.searchsorted(ids.stop)] = False
    blocks, start = [], 0
    for block in snapshot.blocks or ():
        kept = keep[start : start + len(block)]
        start += len(block)
        if kept.any():
            blocks.append(block if kept.all() else block[kept])
    columns = {name: column[keep] for name, column in snapshot.columns.items()}
    return replace(snapshot, columns=columns, blocks=None if snapshot.blocks is None else tuple(blocks))
