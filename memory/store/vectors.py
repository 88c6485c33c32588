"""The stored vectors: one signed byte a component, in a sqlite-vec table, all from the model that the file names."""

from dataclasses import dataclass

import apsw
import numpy as np
from numpy.typing import ArrayLike, NDArray

from memory.store.errors import InvalidChange

Floats = NDArray[np.float32]
Bytes = NDArray[np.int8]
Ids = NDArray[np.int64]

# vec0 allocates a whole chunk for its first vector: 24 KB at this size, 1.6 MB by default.
CHUNK_SIZE = 64
# sqlite-vec's own limits.
MAX_DIMENSION = 8192
MAX_NEIGHBOURS = 4096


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
    db.execute("DROP TABLE IF EXISTS vectors; UPDATE facts SET vector = NULL WHERE vector IS NOT NULL")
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


def quantise(matrix: Floats) -> Bytes:
    """Stretch each vector to fill a byte's range. Cosine ignores length, so no scale needs storing."""
    return np.rint(matrix / np.abs(matrix).max(axis=-1, keepdims=True) * 127).astype(np.int8)


def cosines(matrix: Bytes, query: Floats) -> Floats:
    rows = matrix.astype(np.float32)
    return np.einsum("ij,j->i", rows, query) / np.sqrt(np.einsum("ij,ij->i", rows, rows) * (query @ query))


def insert(db: apsw.Connection, ids: range | list[int], matrix: Floats) -> None:
    rows = zip(ids, map(np.ndarray.tobytes, quantise(matrix)), strict=True)
    db.executemany("INSERT INTO vectors(rowid, embedding) VALUES (?, vec_int8(?))", rows)


def read(db: apsw.Connection, ids: Ids, dimension: int) -> Bytes:
    """The vectors of the ascending `ids`, with zeros for a passage that has none.

    Whole chunks are read from vec0's own tables, since asking it for each row is many times slower.
    """
    matrix = np.zeros((len(ids), dimension), dtype=np.int8)
    if not len(ids):
        return matrix
    chunks = db.execute(
        """SELECT c.validity, c.rowids, v.vectors
        FROM vectors_chunks c JOIN vectors_vector_chunks00 v ON v.rowid = c.chunk_id
        WHERE c.chunk_id IN (SELECT chunk_id FROM vectors_rowids WHERE rowid IN carray(?))""",
        (apsw.carray(ids),),
    ).fetchall()
    if chunks:
        validity, rowids, values = (b"".join(column) for column in zip(*chunks, strict=True))
        stored = np.frombuffer(rowids, dtype="<i8")
        rows = np.searchsorted(ids, stored).clip(max=len(ids) - 1)
        valid = np.unpackbits(np.frombuffer(validity, dtype=np.uint8), bitorder="little").view(bool)
        wanted = valid & (ids[rows] == stored)
        matrix[rows[wanted]] = np.frombuffer(values, dtype=np.int8).reshape(-1, dimension)[wanted]
    return matrix


def nearest(db: apsw.Connection, query: Floats, count: int, among: Ids | None) -> Ids:
    """The cold path: sqlite-vec scans the file. `IN` is the one filter that it applies before taking k."""
    sql = "SELECT rowid FROM vectors WHERE embedding MATCH vec_int8(?) AND k = ?"
    values: list["apsw.SQLiteValue"] = [quantise(query).tobytes(), min(count, MAX_NEIGHBOURS)]
    if among is not None:
        sql += " AND rowid IN (SELECT value FROM json_each(?))"
        values.append(str(among.tolist()))
    return np.array([row[0] for row in db.execute(sql, values)], dtype=np.int64)
