"""Hybrid search over one scope."""

import apsw
import numpy as np
from numpy.typing import NDArray

from memory.store import documents, keywords, vectors
from memory.store.fusion import DEPTH, best, fuse
from memory.store.records import Hit
from memory.store.snapshot import Snapshot
from memory.store.vectors import Floats
from memory.store.words import Query


def search(
    db: apsw.Connection,
    snapshot: Snapshot,
    query: Query,
    vector: Floats | None,
    limit: int,
    allowed: NDArray[np.bool_] | None,
) -> list[Hit]:
    ids = snapshot.ids
    matches = keywords.match(db, "passage_terms", query.terms, ids, snapshot.columns["size"])
    similarities = np.full(len(ids), -np.inf, dtype=np.float32)
    if vector is not None and snapshot.blocks is not None:
        similarities = snapshot.similarities(vector)
    elif vector is not None:
        near = np.sort(vectors.nearest(db, vector, 1000, None if allowed is None else ids[allowed]))
        similarities[ids.searchsorted(near)] = vectors.cosines(vectors.read(db, near, len(vector)), vector)
    if allowed is not None:
        matches.scores[~allowed] = 0
        similarities[~allowed] = -np.inf
    depth = max(limit, DEPTH)
    ranked = fuse([best(matches.scores, depth, above=0).tolist(), best(similarities, depth).tolist()])[:limit]
    fields = documents.passage_fields(db, [int(ids[row]) for row, _ in ranked])
    return [
        Hit(
            *fields[ids[row]],
            score,
            float(similarities[row]) if np.isfinite(similarities[row]) else None,
            matches.coverage(row),
        )
        for row, score in ranked
    ]
