"""Reciprocal rank fusion: rankings are merged by position alone, so their scores need not be comparable."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item", bound=Hashable)

# The usual constant (Cormack, Clarke and Buettcher, 2009): agreement counts for more than one first place.
K = 60
# How far down each ranking is read.
DEPTH = 50
SAMPLE_STEP = 16


def fuse(rankings: Iterable[Iterable[Item]]) -> list[tuple[Item, float]]:
    """Merge rankings, each best first, into (item, score), best first. Ties go to the earlier ranking."""
    scores: dict[Item, float] = {}
    for ranking in rankings:
        for rank, item in enumerate(ranking, start=1):
            scores[item] = scores.get(item, 0.0) + 1 / (K + rank)
    return sorted(scores.items(), key=lambda pair: -pair[1])


def best(scores: NDArray[np.float32], count: int, *, above: float = -np.inf) -> NDArray[np.int64]:
    """The positions of the `count` highest scores over `above`, best first. Ties go to the latest stored."""
    # The best of all score no less than the best of a sample, which rules most rows out cheaply.
    sample = scores[::SAMPLE_STEP]
    floor = np.partition(sample, -count)[-count] if len(sample) > count else above
    rows = np.flatnonzero(scores >= floor if floor > above else scores > above)
    if len(rows) > count:
        rows = rows[scores[rows] >= np.partition(scores[rows], -count)[-count]]
    return rows[np.argsort(scores[rows], kind="stable")[::-1][:count]]
