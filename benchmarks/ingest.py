"""A large file through the API, on real processes, and what it costs the notes and answers of its scope.

The embedding model is the default one, and the chat model is scripted. The baseline is the same note and the
same question just before the upload.
"""

import argparse
import time
from collections.abc import Callable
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
WATCHED_SECONDS = 30


def note(client: httpx2.Client) -> None:
    added = client.post(DOCUMENTS, json={"text": "The boiler's code is 7741."}).raise_for_status().json()
    path = f"{DOCUMENTS}/{added['id']}"
    wait_until(lambda: client.get(path).json()["status"] == "indexed", "the note", 600, interval=0.05)


def answer(client: httpx2.Client) -> None:
    asked = client.post("/chat", json={"message": "What is the boiler's code?"}).raise_for_status().json()
    assert "event: done" in client.get(f"/messages/{asked['message_id']}/stream").text


def watch(client: httpx2.Client, phase: str, is_over: Callable[[float], bool]) -> None:
    """Adds notes and asks questions in turn, until `is_over(seconds)`."""
    start, times = time.perf_counter(), {note: list[float](), answer: list[float]()}
    while not times[note] or not is_over(time.perf_counter() - start):
        for action, seconds in times.items():
            began = time.perf_counter()
            action(client)
            seconds.append(time.perf_counter() - began)
        time.sleep(QUIET_SECONDS)
    figures = (f"{a.__name__} {median(s):.2f} s (slowest {max(s):.2f})" for a, s in times.items())
    print(f"{phase}, {time.perf_counter() - start:.0f} s: {', '.join(figures)}", flush=True)


def measure(client: httpx2.Client, data: bytes) -> None:
    def passages() -> int:
        return int(client.get("/scopes").json()["items"][0]["passage_count"])

    note(client)  # each process loads the model
    answer(client)
    watch(client, "Before the upload", lambda seconds: seconds > 8)
    start = time.perf_counter()
    added = client.post(DOCUMENTS, files={"file": ("large.txt", data)}).raise_for_status().json()
    print(f"{len(data) // MB} MB accepted in {time.perf_counter() - start:.1f} s")
    path = f"{DOCUMENTS}/{added['id']}"
    watch(client, "Until it is found by keyword", lambda _: client.get(path).json()["progress"] >= 0.1)
    watch(client, "While it is embedded", lambda seconds: seconds > WATCHED_SECONDS)
    document = client.get(path).json()
    print(f"{document['passage_count']:,} passages, at {document['progress']:.1%}")
    client.delete(path).raise_for_status()
    watch(client, "Until its delete is published", lambda _: passages() < document["passage_count"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=50)
    notes = Notes()
    data = "\n\n".join(notes.text() for _ in range(parser.parse_args().megabytes * MB // NOTE_BYTES)).encode()
    with ScriptedModel() as model, Installation(env=model.env | {"GREPPA_RATE_LIMITS": "false"}) as site:
        site.start_all()
        with site.client(site.add_user("ana")) as client:
            measure(client, data)
        held = psutil.Process(site.processes["memory"][0].pid).memory_info().rss
        print(f"The memory worker then holds {held // MB} MB")


if __name__ == "__main__":
    main()
