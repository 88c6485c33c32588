"""The vector stage: an exhaustive scan of one byte a component, whose best rows are then scored more finely.

A scope whose vectors are not in memory is scanned from its file, by the same arithmetic.
"""

from collections.abc import Iterable

import apsw
import numpy as np
import simsimd
from numpy.typing import NDArray

from memory.store import vectors
from memory.store.fusion import best
from memory.store.snapshot import BLOCK_ROWS, Block, Snapshot
from memory.store.vectors import Bytes, Floats

# The scan errs by about 0.0005 in a cosine, which moves a row by far fewer places than this.
MARGIN = 14


def scan(
    db: apsw.Connection,
    snapshot: Snapshot,
    query: Floats,
    count: int,
    allowed: NDArray[np.bool_] | None = None,
) -> tuple[Floats, list[int]]:
    """Each row's cosine (minus infinity if it has no vector or is not allowed), and the best rows."""
    coarse = vectors.quantise(query)
    parts = [_dots(block.rows, coarse) * block.scales for block in _blocks(db, snapshot, len(query))]
    similarities = np.concatenate(parts)
    similarities *= vectors.scales(coarse[np.newaxis])
    similarities[np.isnan(similarities)] = -np.inf
    if allowed is not None:
        similarities[~allowed] = -np.inf
    rows = np.sort(best(similarities, count + MARGIN))
    ids = snapshot.ids[rows]
    stored = snapshot.vectors(rows) if snapshot.blocks and len(rows) else vectors.read(db, ids, len(query))
    similarities[rows] = vectors.cosines(vectors.refined(db, ids, stored), query)
    return similarities, rows[best(similarities[rows], count)].tolist()


def _blocks(db: apsw.Connection, snapshot: Snapshot, dimension: int) -> Iterable[Block]:
    return snapshot.blocks or (
        Block.read(db, snapshot.ids[start : start + BLOCK_ROWS], dimension)
        for start in range(0, len(snapshot), BLOCK_ROWS)
    )


def _dots(rows: Bytes, query: Bytes) -> Floats:
    # NumPy has no fast product of bytes: this is six times quicker.
    return np.asarray(simsimd.dot(rows, query), dtype=np.float32)
