"""The store's speed and size, beside the plain recipe and Chroma, with the same vectors in one run.

    pip install -r benchmarks/requirements.txt
    python -m benchmarks.search [--sizes 1000 10000 100000]

Greppa opens its file for every search, as it does in service; the other two stay open. Embedding is excluded,
except in the report on notes. Exits with 1 if a figure at 100,000 passages misses its target.
"""

import argparse
import importlib
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from pydoc_data.topics import topics
from statistics import fmean, median
from typing import Any

import numpy as np
import psutil

from benchmarks.corpus import DIMENSION, Corpus, Vectors, generate
from benchmarks.plain import PlainRecipe
from greppa.providers.embeddings import LocalEmbedder
from memory.extract import split_note
from memory.store import Document, HotCache, Passage, Reader, Writer, embedding_texts, hot_cache, nearest

MODEL = "synthetic"
TOP = 10
QUERIES = 200
# Of them, how many the plain recipe is timed on.
SLOW_QUERIES = 50
WRITES = 30
PASSAGES_A_DOCUMENT = 20
CHROMA_BATCH = 5000
NOTES, NOTE_CHARACTERS = 350, 2000
TARGET_SIZE = 100_000
# The lowest and the highest value that each figure may have at that size.
TARGETS = {
    "Hybrid search, times faster than plain": (2, np.inf),
    "Over transcripts, times faster than plain": (2, np.inf),
    "First search after a write, over a warm one": (0, 3),
    "Vector stage, times faster than plain": (5, np.inf),
    "Vector stage, % of the exact top 10": (99, 100),
    "File size over plain": (0, 0.75),
    "Ingest, times faster than Chroma": (3, np.inf),
    "Hot scope, growth of the process, MB": (0, 200),
}
Figures = dict[str, float]
clock = time.perf_counter


def seconds(call: Callable[..., object], *arguments: Any) -> float:
    start = clock()
    call(*arguments)
    return clock() - start


def p50_ms(call: Callable[..., object], queries: Iterable[tuple[Any, ...]]) -> float:
    return 1000 * median(seconds(call, *query) for query in queries)


def exact_share(corpus: Corpus, nearest_rows: Callable[[Vectors], Iterable[int]]) -> float:
    asked = np.array([vector for _, vector in corpus.queries])
    exact = np.argpartition(-(asked @ corpus.vectors.T), TOP)[:, :TOP].tolist()
    return 100 * fmean(len({*nearest_rows(v)} & {*top}) / TOP for v, top in zip(asked, exact, strict=True))


def ingest(path: Path, corpus: Corpus, kind: str) -> None:
    with Writer(path) as writer:
        for start in range(0, len(corpus.texts), PASSAGES_A_DOCUMENT):
            rows = slice(start, start + PASSAGES_A_DOCUMENT)
            passages = [Passage(text) for text in corpus.texts[rows]]
            writer.put_document(Document(f"{start}", kind), passages, corpus.vectors[rows], MODEL)


def search(path: Path, text: str, vector: Vectors, cache: HotCache = hot_cache, model: str = MODEL) -> None:
    with Reader(path, cache=cache) as reader:
        assert len(reader.search(text, vector, model, TOP)) == TOP


def growth_mb(path: Path, queries: list[tuple[str, Vectors]]) -> float:
    """Run in a fresh process."""
    before = psutil.Process().memory_info().rss
    for query in queries:
        search(path, *query)
    return (psutil.Process().memory_info().rss - before) / 1e6


def after_writes(path: Path, corpus: Corpus) -> tuple[float, float]:
    """The first search after each write of a 2 KB note, and the same search again."""
    first, again = [], []
    for number, query in enumerate(corpus.queries[:WRITES]):
        rows = slice(3 * number, 3 * number + 3)
        with Writer(path) as writer:
            passages = [Passage(text) for text in corpus.texts[rows]]
            writer.put_document(Document(f"note {number}", "note"), passages, corpus.vectors[rows], MODEL)
        first.append(seconds(search, path, *query))
        again.append(seconds(search, path, *query))
    return 1000 * median(first), 1000 * median(again)


def greppa(folder: Path, corpus: Corpus) -> Figures:
    path, spoken, queries = folder / "files.sqlite", folder / "transcripts.sqlite", corpus.queries
    figures = {"ingest": seconds(ingest, path, corpus, "file"), "size": path.stat().st_size / 1e6}
    hot_cache.clear()
    figures["cold"] = 1000 * seconds(search, path, *queries[0])
    figures["hybrid"] = p50_ms(lambda *query: search(path, *query), queries)
    figures["held"] = hot_cache.nbytes / 1e6
    with Reader(path) as reader:
        db, snapshot = reader._db, hot_cache.snapshot(reader._db)
        figures["vector"] = p50_ms(lambda _, vector: nearest.scan(db, snapshot, vector, TOP), queries)
        figures["exact"] = exact_share(corpus, lambda vector: nearest.scan(db, snapshot, vector, TOP)[1])
    small = HotCache(max_bytes=hot_cache.nbytes // 2)
    figures["from file"] = p50_ms(lambda *query: search(path, *query, small), queries[:11])
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        figures["growth"] = fresh.submit(growth_mb, path, queries).result()
    figures["first"], figures["again"] = after_writes(path, corpus)
    ingest(spoken, corpus, "transcript")
    figures["spoken"] = p50_ms(lambda *query: search(spoken, *query), queries)
    return figures


def plain(folder: Path, corpus: Corpus) -> Figures:
    path, queries = folder / "plain.sqlite", corpus.queries[:SLOW_QUERIES]
    recipe = PlainRecipe(DIMENSION, path)
    return {
        "ingest": seconds(recipe.add, corpus.texts, corpus.vectors),
        "size": path.stat().st_size / 1e6,
        "hybrid": p50_ms(lambda *query: recipe.texts(recipe.search(*query, TOP)), queries),
        "vector": p50_ms(lambda _, vector: recipe.by_vector(vector, TOP), queries),
    }


def chroma(folder: Path, corpus: Corpus) -> Figures:
    chromadb = importlib.import_module("chromadb")  # so that `growth_mb`'s process does not load it
    client = chromadb.PersistentClient(folder / "chroma", chromadb.Settings(anonymized_telemetry=False))
    space = {"hnsw": {"space": "cosine"}}
    collection = client.create_collection("passages", configuration=space, embedding_function=None)
    ids = [str(number) for number in range(len(corpus.texts))]

    def add() -> None:
        for rows in (slice(start, start + CHROMA_BATCH) for start in range(0, len(ids), CHROMA_BATCH)):
            collection.add(ids[rows], corpus.vectors[rows], documents=corpus.texts[rows])

    def nearest_rows(vector: Vectors) -> list[int]:
        return [int(id_) for id_ in collection.query([vector], n_results=TOP, include=[])["ids"][0]]

    return {
        "ingest": seconds(add),
        "size": sum(file.stat().st_size for file in (folder / "chroma").rglob("*")) / 1e6,
        "exact": exact_share(corpus, nearest_rows),
        "vector": p50_ms(lambda _, vector: nearest_rows(vector), corpus.queries),
    }


def measure(size: int) -> Figures:
    corpus = generate(size, QUERIES)
    with tempfile.TemporaryDirectory() as folder:
        ours, base, rival = (system(Path(folder), corpus) for system in (greppa, plain, chroma))
    return {
        "Hybrid search, ms": ours["hybrid"],
        "  over transcripts": ours["spoken"],
        "  with the vectors left in the file": ours["from file"],
        "  the first of a cold scope": ours["cold"],
        "  plain recipe": base["hybrid"],
        "Hybrid search, times faster than plain": base["hybrid"] / ours["hybrid"],
        "Over transcripts, times faster than plain": base["hybrid"] / ours["spoken"],
        "First search after a write, over a warm one": ours["first"] / ours["again"],
        "Vector stage, ms": ours["vector"],
        "  plain vec0 scan": base["vector"],
        "  Chroma's query": rival["vector"],
        "Vector stage, times faster than plain": base["vector"] / ours["vector"],
        "Vector stage, % of the exact top 10": ours["exact"],
        "  Chroma's share": rival["exact"],
        "File size, MB": ours["size"],
        "  plain recipe's file": base["size"],
        "  Chroma's folder": rival["size"],
        "File size over plain": ours["size"] / base["size"],
        "Ingest, s": ours["ingest"],
        "  plain recipe's ingest": base["ingest"],
        "  Chroma's ingest": rival["ingest"],
        "Ingest, times faster than Chroma": rival["ingest"] / ours["ingest"],
        "Hot scope, held by the cache, MB": ours["held"],
        "Hot scope, growth of the process, MB": ours["growth"],
    }


def notes() -> Figures:
    """Real prose (Python's own language reference) and the default embedder."""
    prose = " ".join(" ".join(topics.values()).split()) * 2
    texts = [prose[number * NOTE_CHARACTERS :][:NOTE_CHARACTERS] for number in range(NOTES)]
    embedder = LocalEmbedder()
    questions = [f"how does {topic.replace('-', ' ')} work?" for topic in topics]
    queries = list(zip(questions, embedder.embed(questions), strict=True))
    embedding = 0.0
    with tempfile.TemporaryDirectory() as folder:
        path, start = Path(folder) / "notes.sqlite", clock()
        with Writer(path) as writer:
            for number, text in enumerate(texts):
                note = Document(f"{number}", "note", body=text)
                passages = [Passage(passage.text, passage.locator) for passage in split_note(text)]
                embedding -= clock()
                vectors = embedder.embed(embedding_texts(note, passages))
                embedding += clock()
                writer.put_document(note, passages, vectors, embedder.name)
        total = clock() - start
        return {
            "Ingest with embedding, s": total,
            "Ingest without embedding, s": total - embedding,
            "File size, MB": path.stat().st_size / 1e6,
            "Search, ms": p50_ms(lambda *query: search(path, *query, model=embedder.name), queries),
            "Embedding the query, ms": p50_ms(lambda text, _: embedder.embed([text]), queries),
        }


def show(columns: dict[str, Figures]) -> None:
    print(f"\n{'':46}", *(f"{title:>12}" for title in columns))
    for name in next(iter(columns.values())):
        print(f"{name:46}", *(f"{figures[name]:12.2f}" for figures in columns.values()), flush=True)


def main() -> int:
    global clock
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 10_000, TARGET_SIZE])
    parser.add_argument("--no-notes", action="store_true", help=f"skip the report on {NOTES} notes")
    parser.add_argument("--cpu-time", action="store_true", help="count processor time, for a busy machine")
    options = parser.parse_args()
    if options.cpu_time:
        clock = time.process_time
    if not options.no_notes:
        show({f"{NOTES} notes": notes()})
    measured = {size: measure(size) for size in options.sizes}
    if measured:
        show({f"{size:,}": figures for size, figures in measured.items()})
    largest = measured.get(TARGET_SIZE)
    missed = [name for name, (low, high) in TARGETS.items() if largest and not low <= largest[name] <= high]
    for name in missed:
        print(f"Missed its target: {name}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
