"""Checkpoint on MinIO, beside publishing and downloading the whole file in the same run.

Scopes are real files from memory.store. Their notes are seeded words with Zipf's distribution and random
vectors, which compress worse than real ones.
"""

import argparse
import hashlib
import shutil
import string
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean, median

import httpx2
import numpy as np
import psutil

from memory.checkpoint import Checkpoint, Key, S3Backend
from memory.checkpoint.publish import MAX_DELTAS
from memory.extract import split_note
from memory.store import Document, Passage, Reader, Writer
from tests.support.installation import Installation
from tests.support.processes import wait_until
from tests.support.services import MinioServer
from tests.support.store_proxy import StoreProxy

MB = 1_000_000
NOTE_BYTES = 2048
DIMENSION = 384
VOCABULARY = 50_000
SLOW_LINK = {"latency": 0.05, "bits_per_second": 20 * MB}
# How many notes go into a scope of each size. Of the larger, only the median is wanted.
UPLOADS = {16 * MB: 1000, 160 * MB: 300}
Change = Callable[[Path, bool], None]


class Notes:
    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        letters = list(string.ascii_lowercase)
        lengths = np.sort(self._random.binomial(12, 0.45, VOCABULARY) + 2)
        self._words = np.array(["".join(self._random.choice(letters, length)) for length in lengths])
        weights = 1 / np.arange(1, VOCABULARY + 1)
        self._shares = np.cumsum(weights / weights.sum())

    def text(self) -> str:
        words = self._words[np.searchsorted(self._shares, self._random.random(NOTE_BYTES // 3))]
        return ". ".join(" ".join(sentence) for sentence in np.array_split(words, 40))[:NOTE_BYTES]

    def change(self, count: int = 1) -> Change:
        """A callback that adds new notes, as the outbox does."""
        notes = []
        for _ in range(count):
            text = self.text()
            passages = [Passage(passage.text, passage.locator) for passage in split_note(text)]
            vectors = self._random.standard_normal((len(passages), DIMENSION), dtype=np.float32)
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
            name = str(uuid.UUID(bytes=self._random.bytes(16)))
            notes.append((Document(name, "note", text[:40], datetime.now(UTC), body=text), passages, vectors))

        def add(path: Path, existed: bool) -> None:
            with Writer(path) as writer:
                for document, passages, vectors in notes:
                    with writer.change(document.id):
                        writer.put_document(document, passages, vectors, "random")

        return add

    def fill(self, path: Path, size: int) -> Path:
        while not path.exists() or path.stat().st_size < size:
            self.change(max(1, size // 200_000))(path, True)
        return path


@dataclass
class Bench:
    folder: Path
    minio: MinioServer
    bucket: str
    notes: Notes

    def backend(self, proxy: StoreProxy | None = None) -> S3Backend:
        backend = S3Backend(
            self.bucket,
            endpoint_url=(proxy or self.minio).endpoint,
            aws_access_key_id=self.minio.access_key,
            aws_secret_access_key=self.minio.secret_key,
            region_name=self.minio.region,
        )
        backend.scan("none/")  # boto3 loads its models on first use
        return backend

    def node(self, backend: S3Backend | None = None, max_bytes: int = 2000 * MB) -> Checkpoint:
        return Checkpoint(backend or self.backend(), cache_dir=self.folder / "cache", max_bytes=max_bytes)

    def scope(self, size: int) -> Key:
        """A new key that holds a scope of this size."""
        key, source = Key(uuid.uuid4().hex), self.notes.fill(self.folder / f"{size}.sqlite", size)
        with self.node() as node:
            node.write(key, lambda path, existed: shutil.copyfile(source, path))
        return key

    def links(self) -> Iterator[tuple[str, S3Backend, int]]:
        """A name, a backend, and how many rounds its speed allows."""
        yield "loopback", self.backend(), 21
        with StoreProxy(self.minio.endpoint) as proxy:
            proxy.shape(**SLOW_LINK)
            yield "slow link", self.backend(proxy), 3


def timed(action: Callable[..., object], *arguments: object) -> float:
    """In milliseconds."""
    start = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - start) * 1000


def uploads(bench: Bench) -> None:
    """Whole-file publishing sends the file, so its size after each note is the baseline."""
    medians = []
    for size, count in UPLOADS.items():
        key, sent, whole, times = bench.scope(size), [], [], []
        with bench.node() as node:
            for _ in range(count):
                before = node.gauges().uploaded_bytes
                times.append(timed(node.write, key, bench.notes.change()))
                sent.append(node.gauges().uploaded_bytes - before)
                with node.read(key, version=1) as generation:
                    whole.append(generation.path.stat().st_size)
        medians.append(median(sent))
        print(
            f"{count:,} notes into {size // MB} MB: median {median(sent) / 1000:.1f} KB "
            f"({median(sent) / size:.2%} of the file), {median(times):.0f} ms; "
            f"in all {sum(sent) / sum(whole):.2%} of whole-file, {mean(sent) / 1000:.0f} KB a note"
        )
    print(f"Median into 160 MB over that into 16 MB: {medians[-1] / medians[0]:.2f}x")


def writes(bench: Bench) -> None:
    key, copy, name = bench.scope(16 * MB), bench.folder / "copy", uuid.uuid4().hex
    etag = None

    def publish_whole(backend: S3Backend, change: Change) -> None:
        nonlocal etag
        shutil.copyfile(bench.folder / f"{16 * MB}.sqlite", copy)
        change(copy, True)
        etag = backend.swap(name, copy.read_bytes(), expected=etag)

    for link, backend, rounds in bench.links():
        with bench.node(backend) as node:
            node.write(key, bench.notes.change())
            ours = median(timed(node.write, key, bench.notes.change()) for _ in range(21))
        whole = median(timed(publish_whole, backend, bench.notes.change()) for _ in range(rounds))
        print(
            f"A note into 16 MB, {link}: {ours:.0f} ms; whole-file {whole:.0f} ms; {whole / ours:.1f}x faster"
        )


def burst(bench: Bench) -> None:
    """Through the HTTP API, a memory worker and the default embedding model."""
    with StoreProxy(bench.minio.endpoint) as proxy:
        environment = {"GREPPA_S3_ENDPOINT": proxy.endpoint, "GREPPA_RATE_LIMITS": "false"}
        with Installation(env=bench.minio.environment(bench.bucket) | environment) as site:
            site.start_all(generation=0)
            with site.client(site.add_user("ana")) as client:

                def index(count: int) -> None:
                    for _ in range(count):
                        client.post(
                            "/scopes/me/documents", json={"text": bench.notes.text()}
                        ).raise_for_status()
                    wait_until(lambda: all_indexed(client), "indexing", timeout=600, interval=0.1)

                index(1)  # loads the model
                for link, shape in [("loopback", {}), ("slow link", SLOW_LINK)]:
                    proxy.shape(**shape)
                    proxy.requests.clear()
                    seconds = timed(index, 100) / 1000
                    publishes = sum(m == "PUT" and path.endswith(".sqlite") for m, path, _ in proxy.requests)
                    lone = []
                    for _ in range(5):
                        time.sleep(1.5)
                        lone.append(timed(index, 1))
                    print(
                        f"100 notes, {link}: {publishes} publishes, all indexed in {seconds:.1f} s; "
                        f"a lone note in {median(lone):.0f} ms (slowest {max(lone):.0f})"
                    )


def all_indexed(client: httpx2.Client) -> bool:
    items = client.get("/scopes/me/documents", params={"limit": 100}).raise_for_status().json()["items"]
    return all(item["status"] == "indexed" for item in items)


def warm(bench: Bench) -> None:
    key = bench.scope(16 * MB)

    def direct() -> None:
        with Reader(bench.folder / f"{16 * MB}.sqlite"):
            pass

    def lent() -> None:
        with node.read(key, version=1) as generation, Reader(generation.path):
            pass

    with StoreProxy(bench.minio.endpoint) as proxy, bench.node(bench.backend(proxy)) as node:
        lent()
        proxy.requests.clear()
        ours, plain = np.median([(timed(lent), timed(direct)) for _ in range(2000)], axis=0)
        print(f"Warm read: {ours:.3f} ms; opening directly {plain:.3f} ms; {len(proxy.requests)} requests")


def longest_chain(bench: Bench) -> Key:
    """A key with all the deltas it may have, at their largest: the state last seen before a new base."""
    changes: list[Change] = []
    key, full = bench.scope(16 * MB), []
    with bench.node() as node:
        while not full or node.stat(key).deltas:
            changes.append(bench.notes.change())
            node.write(key, changes[-1])
            if (stat := node.stat(key)).deltas == MAX_DELTAS:
                full.append((stat.stored_bytes, len(changes)))
        key = bench.scope(16 * MB)
        for change in changes[: max(full)[1]]:
            node.write(key, change)
    return key


def cold(bench: Bench) -> None:
    key, name, target = longest_chain(bench), uuid.uuid4().hex, bench.folder / "download"
    with bench.node() as node, node.read(key) as generation:
        bench.backend().upload(name, generation.path)
        print(f"Longest chain: {node.stat(key)}")

    def download(backend: S3Backend, verify: bool) -> float:
        start, digest = time.perf_counter(), hashlib.sha256()
        with target.open("wb") as file:
            for chunk in backend.download(name):
                file.write(chunk)
                if verify:
                    digest.update(chunk)
        elapsed = time.perf_counter() - start
        target.unlink()  # as closing a node does, so that both find the page cache alike
        return elapsed * 1000

    def hydrate(backend: S3Backend) -> float:
        with bench.node(backend) as node:
            start = time.perf_counter()
            with node.read(key):
                return (time.perf_counter() - start) * 1000

    for link, backend, rounds in bench.links():
        samples = [
            (hydrate(backend), download(backend, False), download(backend, True)) for _ in range(rounds)
        ]
        ours, bare, hashed = np.median(samples, axis=0)
        print(
            f"Cold read, {link}: {ours:.0f} ms; {ours / bare:.2f}x a whole-file download ({bare:.0f} ms), "
            f"{ours / hashed:.2f}x one that checks its SHA-256 ({hashed:.0f} ms)"
        )


def budget(bench: Bench) -> None:
    source, max_bytes = bench.notes.fill(bench.folder / "small.sqlite", MB // 2), 40 * MB
    keys = [Key(f"many/{number}") for number in range(1000)]
    disk, count, memory = 0, 0, []
    with bench.node(max_bytes=max_bytes) as node:
        for visit, key in enumerate(keys * 3):
            if visit < len(keys):
                node.write(key, lambda path, existed: shutil.copyfile(source, path))
            else:
                node.write(key, bench.notes.change())
            with node.read(key) as generation, Reader(generation.path) as reader:
                reader.info()
                disk = max(disk, sum(path.stat().st_size for path in bench.folder.glob("cache/*/*/*")))
                count = max(count, node.gauges().open)
            memory.append(psutil.Process().memory_info().rss)
    print(
        f"1,000 scopes of {source.stat().st_size / MB:.1f} MB, three times through a cache for 64 and "
        f"{max_bytes // MB} MB: at most {count} open and {disk / MB:.1f} MB on disk; "
        f"memory grew {(max(memory) - memory[64]) / MB:.1f} MB after the first 64"
    )


def main() -> None:
    measures = {measure.__name__: measure for measure in (budget, uploads, writes, burst, warm, cold)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=measures, default=list(measures))
    chosen = parser.parse_args().only
    with tempfile.TemporaryDirectory() as folder:
        minio = MinioServer(Path(folder)).start()
        try:
            bench = Bench(Path(folder), minio, minio.create_bucket(), Notes())
            for name in chosen:
                measures[name](bench)
        finally:
            minio.kill()


if __name__ == "__main__":
    main()
