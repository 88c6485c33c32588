"""The stored vectors: one signed byte a component, in a sqlite-vec table, all from the file's one model.

Rounding to a byte loses up to 2% of the exact top ten, so two more bits of each component are kept beside it.
"""

from dataclasses import dataclass

import apsw
import numpy as np
import simsimd
from numpy.typing import ArrayLike, NDArray

from memory.store.errors import InvalidChange

Floats = NDArray[np.float32]
Bytes = NDArray[np.int8]
Ids = NDArray[np.int64]

# vec0 allocates a whole chunk for its first vector: 24 KB at this size, 1.6 MB by default.
CHUNK_SIZE = 64
# sqlite-vec's own limit.
MAX_DIMENSION = 8192
# For each byte of remainders, what to add to its four components: the middle of a quarter of the step.
_REMAINDERS = (((np.arange(256)[:, np.newaxis] >> [0, 2, 4, 6] & 3) - 1.5) / 4).astype(np.float32)


@dataclass(frozen=True, slots=True)
class Space:
    """Vectors are comparable only if both of these agree."""

    model: str
    dimension: int


def stored_space(db: apsw.Connection) -> Space | None:
    model, dimension = db.execute("SELECT model, dimension FROM scope").get
    return None if model is None else Space(model, dimension)


def table_definition(dimension: int) -> str:
    return (
        "CREATE VIRTUAL TABLE vectors USING "
        f"vec0(embedding int8[{dimension}] distance_metric=cosine, chunk_size={CHUNK_SIZE})"
    )


def start_space(db: apsw.Connection, space: Space) -> None:
    """Drop every vector, and accept those of `space` from now on."""
    db.execute("DROP TABLE IF EXISTS vectors; DELETE FROM remainders")
    db.execute("UPDATE facts SET vector = NULL WHERE vector IS NOT NULL")
    db.execute(table_definition(space.dimension))
    db.execute("UPDATE scope SET model = ?, dimension = ?", (space.model, space.dimension))


def checked(vectors: ArrayLike, count: int) -> Floats:
    """A matrix of `count` vectors that all have a direction: sqlite-vec would rank any other first."""
    try:
        matrix = np.asarray(vectors, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise InvalidChange("Vectors must be rows of numbers, all of one length.") from error
    if matrix.ndim != 2 or len(matrix) != count:
        raise InvalidChange(f"Expected {count} vectors, but got an array of shape {matrix.shape}.")
    if not 0 < matrix.shape[1] <= MAX_DIMENSION:
        raise InvalidChange(f"A vector has 1 to {MAX_DIMENSION} dimensions, not {matrix.shape[1]}.")
    if not np.isfinite(matrix).all() or not matrix.any(axis=1).all():
        raise InvalidChange("A vector is zero, or holds NaN or infinity.")
    return matrix


def _stretched(matrix: Floats) -> Floats:
    """Each vector fills a byte's range. Cosine ignores length, so no scale needs storing."""
    return np.asarray(matrix / np.abs(matrix).max(axis=-1, keepdims=True) * 127)


def quantise(matrix: Floats) -> Bytes:
    return np.rint(_stretched(matrix)).astype(np.int8)


def scales(matrix: Bytes) -> Floats:
    """One over each vector's length, and NaN where there is no vector."""
    squares = np.asarray(simsimd.dot(matrix, matrix), dtype=np.float32).reshape(-1)
    return np.reciprocal(np.sqrt(np.where(squares > 0, squares, np.float32("nan"))))


def cosines(matrix: Bytes | Floats, query: Floats) -> Floats:
    rows, query = np.asarray(matrix, dtype=np.float32), _stretched(query)
    return np.asarray(
        np.einsum("ij,j->i", rows, query) / np.sqrt(np.einsum("ij,ij->i", rows, rows) * (query @ query))
    )


def insert(db: apsw.Connection, ids: range | list[int], matrix: Floats) -> None:
    stretched = _stretched(matrix)
    rounded = np.rint(stretched)
    rows = zip(ids, map(np.ndarray.tobytes, rounded.astype(np.int8)), strict=True)
    db.executemany("INSERT INTO vectors(rowid, embedding) VALUES (?, vec_int8(?))", rows)
    quarters = np.zeros((len(matrix), 4 * remainder_bytes(matrix.shape[1])), dtype=np.uint8)
    quarters[:, : matrix.shape[1]] = np.minimum((stretched - rounded + 0.5) * 4, 3)
    packed = quarters[:, 0::4] | quarters[:, 1::4] << 2 | quarters[:, 2::4] << 4 | quarters[:, 3::4] << 6
    rows = zip(ids, map(np.ndarray.tobytes, packed), strict=True)
    db.executemany("INSERT INTO remainders VALUES (?, ?)", rows)


def delete(db: apsw.Connection, ids: range) -> None:
    db.executemany("DELETE FROM vectors WHERE rowid = ?", [(id,) for id in ids])
    db.execute("DELETE FROM remainders WHERE id BETWEEN ? AND ?", (ids[0], ids[-1]))


def read(db: apsw.Connection, ids: Ids, dimension: int) -> Bytes:
    """The vectors of the ascending `ids`, with zeros for a passage that has none.

    Whole chunks are read from vec0's own tables, since asking it for each row is many times slower. The
    join's `+` lets SQLite use the index of a column that has no type.
    """
    if not len(ids):
        return np.zeros((0, dimension), dtype=np.int8)
    chunks = db.execute(
        """SELECT c.validity, c.rowids, v.vectors
        FROM vectors_chunks c CROSS JOIN vectors_vector_chunks00 v ON v.rowid = +c.chunk_id
        WHERE c.chunk_id IN (SELECT chunk_id FROM vectors_rowids WHERE rowid IN carray(?))""",
        (apsw.carray(ids),),
    ).fetchall()
    if not chunks:
        return np.zeros((len(ids), dimension), dtype=np.int8)
    validity, rowids, values = (b"".join(column) for column in zip(*chunks, strict=True))
    stored = np.frombuffer(rowids, dtype="<i8")
    rows = np.minimum(ids.searchsorted(stored), len(ids) - 1)
    valid = np.unpackbits(np.frombuffer(validity, dtype=np.uint8), bitorder="little").view(bool)
    wanted = np.flatnonzero(valid & (ids[rows] == stored))
    slots = np.full(len(ids), -1)
    slots[rows[wanted]] = wanted
    matrix = np.frombuffer(values, dtype=np.int8).reshape(len(stored), dimension).take(slots, axis=0)
    matrix[slots < 0] = 0
    return matrix


def refined(db: apsw.Connection, ids: Ids, stored: Bytes) -> Floats:
    """The `stored` vectors of the ascending `ids`, with their remainders added. Zeros stay zeros."""
    matrix = stored.astype(np.float32)
    sql = "SELECT id, bits FROM remainders WHERE id IN carray(?)"
    if len(ids) and (found := db.execute(sql, (apsw.carray(ids),)).fetchall()):
        known, blobs = zip(*found, strict=True)
        packed = np.frombuffer(b"".join(blobs), dtype=np.uint8)
        remainders = _REMAINDERS.take(packed, axis=0).reshape(len(known), -1)
        matrix[ids.searchsorted(known)] += remainders[:, : stored.shape[1]]
    return matrix


def remainder_bytes(dimension: int) -> int:
    return -(-dimension // 4)
