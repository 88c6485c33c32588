"""A large file through the API, on real processes, and what it costs the notes and answers of its scope.

The embedding model is the default one, and the chat model is scripted. The baseline is the same note and the
same question just before the upload. It also follows the memory worker's resident size, without its parsers.
"""

import argparse
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from statistics import median

import httpx2
import psutil

from benchmarks.checkpoint import MB, NOTE_BYTES, Notes
from tests.support.installation import Installation
from tests.support.model import ScriptedModel
from tests.support.processes import wait_until

DOCUMENTS = "/scopes/me/documents"
# Longer than the window within which changes count as a burst.
QUIET_SECONDS = 1.2
# Long enough for the worker to give back what it no longer uses.
REST_SECONDS = 20


def note(client: httpx2.Client) -> None:
    added = client.post(DOCUMENTS, json={"text": "The boiler's code is 7741."}).raise_for_status().json()
    path = f"{DOCUMENTS}/{added['id']}"
    wait_until(lambda: client.get(path).json()["status"] == "indexed", "the note", 600, interval=0.05)


def answer(client: httpx2.Client) -> None:
    asked = client.post("/chat", json={"message": "What is the boiler's code?"}).raise_for_status().json()
    assert "event: done" in client.get(f"/messages/{asked['message_id']}/stream").text


def watch(client: httpx2.Client, phase: str, is_over: Callable[[float], bool], usual: float = 0) -> float:
    """Adds notes and asks questions in turn, until `is_over(seconds)`. Gives the notes' median time."""
    start, times = time.perf_counter(), {note: list[float](), answer: list[float]()}
    while not times[note] or not is_over(time.perf_counter() - start):
        for action, seconds in times.items():
            began = time.perf_counter()
            action(client)
            seconds.append(time.perf_counter() - began)
        time.sleep(QUIET_SECONDS)
    figures = (f"{a.__name__} {median(s):.2f} s (slowest {max(s):.2f})" for a, s in times.items())
    ratio = f"; the slowest note is {max(times[note]) / usual:.1f}x a usual one" if usual else ""
    print(f"{phase}, {time.perf_counter() - start:.0f} s: {', '.join(figures)}{ratio}", flush=True)
    return median(times[note])


def measure(client: httpx2.Client, data: bytes, watched: float) -> None:
    def passages() -> int:
        return int(client.get("/scopes").json()["items"][0]["passage_count"])

    usual = watch(client, "Before the upload", lambda seconds: seconds > 8)
    start = time.perf_counter()
    added = client.post(DOCUMENTS, files={"file": ("large.txt", data)}).raise_for_status().json()
    print(f"{len(data) // MB} MB accepted in {time.perf_counter() - start:.1f} s")
    path = f"{DOCUMENTS}/{added['id']}"
    watch(client, "Until it is found by keyword", lambda _: client.get(path).json()["progress"] >= 0.1, usual)
    watch(client, "While it is embedded", lambda seconds: seconds > watched, usual)
    document = client.get(path).json()
    print(f"{document['passage_count']:,} passages, at {document['progress']:.1%}")
    client.delete(path).raise_for_status()
    watch(client, "Until its delete is published", lambda _: passages() < document["passage_count"], usual)


def burst(site: Installation, notes: Notes, count: int) -> None:
    """Four people add notes at once, so that the worker uses many of its threads."""

    def add(name: str, texts: list[str]) -> None:
        with site.client(site.add_user(name)) as client:
            for text in texts:
                client.post(DOCUMENTS, json={"text": text}).raise_for_status()
            wait_until(
                lambda: not client.get(DOCUMENTS, params={"status": "queued"}).json()["items"],
                "the notes",
                600,
                interval=0.5,
            )

    names = ["ben", "cleo", "dev", "eli"]
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(add, names, [[notes.text() for _ in range(count // len(names))] for _ in names]))


def follow(worker: psutil.Process, sizes: list[int]) -> None:
    with suppress(psutil.NoSuchProcess):
        while True:
            sizes.append(worker.memory_info().rss // MB)
            time.sleep(0.05)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=50)
    parser.add_argument("--watched", type=float, default=30, help="seconds of its embedding")
    parser.add_argument("--burst", type=int, default=200, help="notes that are added at once afterwards")
    options, notes = parser.parse_args(), Notes()
    data = "\n\n".join(notes.text() for _ in range(options.megabytes * MB // NOTE_BYTES)).encode()
    with ScriptedModel() as model, Installation(env=model.env | {"GREPPA_RATE_LIMITS": "false"}) as site:
        site.start_all()
        with site.client(site.add_user("ana")) as client:
            note(client)  # each process loads the model
            answer(client)
            worker = psutil.Process(site.processes["memory"][0].pid)
            sizes = [worker.memory_info().rss // MB]
            threading.Thread(target=follow, args=(worker, sizes), daemon=True).start()
            measure(client, data, options.watched)
        burst(site, notes, options.burst)
        time.sleep(REST_SECONDS)
        print(
            f"The memory worker: {sizes[0]} MB at first, {max(sizes)} MB at its peak, "
            f"{sizes[-1]} MB at rest ({sizes[-1] / sizes[0]:.2f}x)"
        )


if __name__ == "__main__":
    main()
