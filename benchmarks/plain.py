"""The baseline that the benchmarks compare with: hybrid search in SQLite as it is usually written.

Unstemmed FTS5 and float32 vec0 give 50 rows each, which are merged by reciprocal rank fusion (k = 60).
"""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memory.store import fuse
from memory.store.schema import connect

DEPTH = 50


class PlainRecipe:
    """Searches give positions in the order in which texts were added, best first."""

    def __init__(self, dimension: int, path: Path | str = ":memory:", tokenizer: str = "unicode61") -> None:
        self.db = connect(str(path))
        self.db.execute(
            f"""CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5(text, tokenize='{tokenizer}');
            CREATE VIRTUAL TABLE IF NOT EXISTS vectors USING vec0(embedding float[{dimension}])"""
        )

    def add(self, texts: Sequence[str], vectors: NDArray[np.float32]) -> None:
        start = self.db.execute("SELECT coalesce(max(rowid) + 1, 0) FROM texts").get
        with self.db:
            self.db.executemany("INSERT INTO texts(rowid, text) VALUES (?, ?)", enumerate(texts, start))
            rows = enumerate(map(np.ndarray.tobytes, vectors), start)
            self.db.executemany("INSERT INTO vectors(rowid, embedding) VALUES (?, ?)", rows)

    def by_keyword(self, query: str, limit: int = DEPTH) -> list[int]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        sql = "SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY rank LIMIT ?"
        return [row for (row,) in self.db.execute(sql, (words, limit))] if words else []

    def by_vector(self, vector: NDArray[np.float32], limit: int = DEPTH) -> list[int]:
        sql = "SELECT rowid FROM vectors WHERE embedding MATCH ? AND k = ?"
        return [row for (row,) in self.db.execute(sql, (vector.tobytes(), limit))]

    def search(self, query: str, vector: NDArray[np.float32], limit: int = 10) -> list[int]:
        return [row for row, _ in fuse([self.by_keyword(query), self.by_vector(vector)])[:limit]]

    def texts(self, positions: Sequence[int]) -> list[str]:
        return [self.db.execute("SELECT text FROM texts WHERE rowid = ?", (row,)).get for row in positions]
