"""BM25 over the FTS5 index, scored here from each term's occurrences.

FTS5's own bm25() looks up every matching row, which is several times slower, and gives no weight to a word that
half of the rows hold, which in a scope of two notes is every word.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import apsw
import numpy as np

from memory.store.vectors import Floats, Ids

# BM25's usual constants: how soon repeats stop counting, and how much length is held against a text.
K1 = 1.2
B = 0.75


@dataclass(frozen=True, slots=True)
class Term:
    stem: str
    rows: Ids  # ascending positions of the texts that hold it
    counts: Ids
    weights: Floats


@dataclass(frozen=True, slots=True)
class Matches:
    terms: list[Term]
    scores: Floats

    def coverage(self, row: int) -> float:
        held = sum(row in term.rows[term.rows.searchsorted(row) :][:1] for term in self.terms)
        return held / len(self.terms) if self.terms else 0.0


def rarity(holders: int, total: int) -> float:
    return float(np.log1p((total - holders + 0.5) / (holders + 0.5)))


def saturate(counts: Ids, relative_sizes: Floats) -> Floats:
    return (counts * (K1 + 1) / (counts + K1 * (1 - B + B * relative_sizes))).astype(np.float32)


def match(db: apsw.Connection, table: str, stems: Sequence[str], ids: Ids, sizes: Ids) -> Matches:
    """Score the texts with the ascending `ids`; whatever else the index holds is ignored."""
    scores = np.zeros(len(ids), dtype=np.float32)
    mean_size = np.float32(sizes.mean())
    terms = []
    for stem in stems:
        listed = db.execute(f"SELECT group_concat(doc) FROM {table} WHERE term = ?", (stem,)).get
        holders, counts = np.unique(np.fromstring(listed or "", dtype=np.int64, sep=","), return_counts=True)
        rows = ids.searchsorted(holders).clip(max=len(ids) - 1)
        known = ids[rows] == holders
        rows, counts = rows[known], counts[known]
        weights = saturate(counts, sizes[rows] / mean_size) * np.float32(rarity(len(rows), len(ids)))
        scores[rows] += weights
        terms.append(Term(stem, rows, counts, weights))
    return Matches(terms, scores)
