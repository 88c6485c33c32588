"""A seeded, synthetic scope of any size: words by Zipf's law, and vectors that cluster by topic."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memory.store.words import STOP_WORDS

DIMENSION = 384
WORDS_A_PASSAGE = 110
VOCABULARY = 50_000
PASSAGES_A_TOPIC = 200
QUERY_WORDS = 5

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Corpus:
    texts: list[str]
    vectors: Vectors
    queries: list[tuple[str, Vectors]]


def generate(size: int, queries: int, seed: int = 0) -> Corpus:
    """A query takes its words from one passage, and lies in that passage's topic.

    It has no function words, which would slow only the plain recipe down.
    """
    random = np.random.default_rng(seed)
    syllables = np.array([consonant + vowel for consonant in "bcdfghklmnprstvz" for vowel in "aeiou"])
    invented = ("".join(random.choice(syllables, random.integers(3, 6))) for _ in range(VOCABULARY))
    vocabulary = np.array([*sorted(STOP_WORDS, key=lambda word: (len(word), word)), *invented], dtype=object)
    frequency = 1 / np.arange(1, len(vocabulary) + 1)
    drawn = random.choice(len(vocabulary), (size, WORDS_A_PASSAGE), p=frequency / frequency.sum())

    def directions(count: int) -> Vectors:
        return _unit(random.standard_normal((count, DIMENSION), dtype=np.float32))

    centres = directions(max(size // PASSAGES_A_TOPIC, 1))
    topics = random.integers(len(centres), size=size)
    sources = random.integers(size, size=queries)
    content = (words[words >= len(STOP_WORDS)] for words in drawn[sources])
    texts = [" ".join(vocabulary[random.choice(words, QUERY_WORDS, replace=False)]) for words in content]
    return Corpus(
        [" ".join(words) for words in vocabulary[drawn]],
        _unit(centres[topics] + directions(size)),
        list(zip(texts, _unit(centres[topics[sources]] + directions(queries)), strict=True)),
    )


def _unit(vectors: Vectors) -> Vectors:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
