"""A large ChatGPT export through a real installation: memory, speed, and what it does to other work.

    python -m benchmarks.imports [--mb 500] [--only reader|import] [--stand-in]

It times three stages from the start of the upload: all chats listed, all found by keyword, and all embedded.
Times stand beside that of only reading the export, and memory beside `json.load` of it. Notes and answers of
the importing person stand beside the same on the idle installation. The export is synthetic; the embedding
model is the real default, unless `--stand-in` leaves its time out. It needs Linux.
"""

import argparse
import json
import random
import statistics
import string
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import accumulate, count
from pathlib import Path
from typing import Any
from uuid import uuid4

import httpx2
import numpy
import psutil

from tests.support.installation import Installation
from tests.support.model import ScriptedModel
from tests.support.processes import wait_until

MB = 1024**2
_LOAD = "import json; json.load(open(path, 'rb'))"
_STREAM = """from django.conf import settings; settings.configure()
from chat.portability.readers import exports, uploads
with uploads.unpacked(path) as parts:
    assert all(each.messages for each in exports.Export(parts).conversations())"""
_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak: int


def conversations() -> Iterator[dict[str, Any]]:
    """About a fifth of the bytes are what was said; the rest is what tools returned, and metadata."""
    chance = random.Random(1)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 9))) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    phrases = [" ".join(chance.choices(words, cum_weights=weights, k=10)) + "." for _ in range(50_000)]

    def text(length: int) -> str:
        return " ".join(chance.choices(phrases, k=max(length // 10, 1)))

    results = [{"url": f"https://example.org/{n}", "title": text(8), "snippet": text(50)} for n in range(12)]
    for number in count():
        at, parent = 1_700_000_000 + number * 3600, None
        mapping = {}
        for role, length in [("user", 30), ("tool", 100), ("assistant", 250)] * chance.randint(1, 12):
            message = {
                "id": (id_ := str(uuid4())),
                "author": {"role": role, "name": None, "metadata": {}},
                "create_time": (at := at + 5),
                "content": {"content_type": "text", "parts": [text(length)]},
                "metadata": {"model_slug": "gpt-4o", "search_results": results if role == "tool" else []},
                "recipient": "all",
            }
            mapping[id_], parent = {"id": id_, "parent": parent, "message": message}, id_
        yield {"id": str(uuid4()), "title": text(4), "mapping": mapping, "current_node": parent}


def write_export(path: Path, size: int) -> int:
    with path.open("w") as file:
        for number, conversation in enumerate(conversations(), start=1):
            file.write(("[" if number == 1 else ",") + json.dumps(conversation))
            if file.tell() >= size:
                break
        file.write("]")
    return number


def stand_in_vector(text: str) -> list[int]:
    """As wide as the default model's, and different for each text, so that the scope's file is as large."""
    return list(numpy.random.default_rng(zlib.crc32(text.encode())).integers(-99, 100, 384).tolist())


def note(client: httpx2.Client) -> None:
    added = client.post("/scopes/me/documents", json={"text": f"A note, {uuid4()}"}).raise_for_status().json()
    path = f"/scopes/me/documents/{added['id']}"
    wait_until(lambda: client.get(path).json()["status"] == "indexed", "the note", timeout=600, interval=0.1)


def answer(client: httpx2.Client) -> None:
    accepted = client.post("/chat", json={"message": "What did I note?"}).raise_for_status().json()
    assert "event: done" in client.get(f"/messages/{accepted['message_id']}/stream").text


def timed(work: Callable[[httpx2.Client], None], client: httpx2.Client) -> float:
    began = time.monotonic()
    work(client)
    return time.monotonic() - began


def peak_bytes(pid: int) -> int:
    """Linux's own high-water mark, so that no peak falls between samples."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024


def cost_of(script: str, export: Path) -> Cost:
    """What a new process takes to start and to run a script on the export."""
    opening = "import pathlib, sys; path = pathlib.Path(sys.argv[1])"
    # `getrusage` would start from this process's own peak.
    ending = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    began = time.monotonic()
    peak = subprocess.check_output([sys.executable, "-c", f"{opening}\n{script}\n{ending}", export])
    return Cost(time.monotonic() - began, int(peak) * 1024)


def run_import(site: Installation, client: httpx2.Client, export: Path, total: int, read: Cost) -> None:
    """Prints each stage as it is reached, since the last can take an hour."""
    began, pid = time.monotonic(), site.processes["memory"][0].pid
    with export.open("rb") as file:
        path = f"/imports/{client.post('/imports', files={'file': file}, timeout=600).json()['id']}"

    def job() -> dict[str, Any]:
        found = client.get(path).json()
        assert found["status"] != "failed", found
        return dict(found)

    def scope() -> dict[str, Any]:
        (personal,) = client.get("/scopes").json()["items"]
        return dict(personal)

    stages: dict[str, Callable[[], bool]] = {
        "listed": lambda: job()["listed"],
        "found by keyword": lambda: job()["status"] == "done",
        "all embedded": lambda: scope()["embedding_progress"] == 1,
    }
    for name, is_reached in stages.items():
        while not is_reached():
            time.sleep(_POLL_SECONDS)
        seconds = time.monotonic() - began
        print(
            f"{name}: {seconds:.1f} s, {seconds / read.seconds:.1f}x the reader alone; "
            f"the worker's peak so far: {peak_bytes(pid) / MB:.0f} MB",
            flush=True,
        )
    assert job()["imported"] == total
    print(f"{scope()['passage_count']:,} passages")


def measure(
    site: Installation, client: httpx2.Client, export: Path, total: int, loaded: Cost, read: Cost
) -> None:
    idle = {work: [timed(work, client) for _ in range(6)][1:] for work in (note, answer)}
    pids = {role: site.processes[role][0].pid for role in ("web", "memory")}
    before = {role: psutil.Process(pid).memory_info().rss for role, pid in pids.items()}

    busy: dict[Any, list[float]] = {work: [] for work in idle}
    with ThreadPoolExecutor(1) as pool:
        importing = pool.submit(run_import, site, client, export, total, read)
        while not wait([importing], timeout=5).done or not busy[note]:
            for work, times in busy.items():
                times.append(timed(work, client))
        importing.result()

    for role, pid in pids.items():
        peak = peak_bytes(pid)
        print(
            f"{role}: {before[role] / MB:.0f} MB idle, {peak / MB:.0f} MB at its peak; "
            f"it grew by {(peak - before[role]) / loaded.peak:.2f}x json.load"
        )
    for work in idle:
        quiet, during = statistics.median(idle[work]), statistics.median(busy[work])
        print(
            f"{work.__name__}, p50: {quiet:.2f} s idle, {during:.2f} s during, {during / quiet:.1f}x; "
            f"slowest of {len(busy[work])}: {max(busy[work]):.2f} s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mb", type=float, default=500, help="the export's size")
    parser.add_argument("--only", choices=["reader", "import"], help="`reader` starts no installation")
    parser.add_argument("--stand-in", action="store_true", help="embed with a scripted server")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        export = Path(folder, "conversations.json")
        total = write_export(export, int(options.mb * MB))
        loaded, read = cost_of(_LOAD, export), cost_of(_STREAM, export)
        print(f"{options.mb:g} MB, {total:,} conversations; json.load: {loaded.peak / MB:.0f} MB")
        share = read.peak / loaded.peak
        print(f"the reader alone: {read.seconds:.1f} s, {read.peak / MB:.0f} MB, {share:.2f}x", flush=True)
        if options.only != "reader":
            model = ScriptedModel()
            model.on_embed, settings = stand_in_vector, model.env | {"GREPPA_RATE_LIMITS": "false"}
            if options.stand_in:
                settings |= {"GREPPA_EMBED_BASE_URL": model.url, "GREPPA_EMBED_MODEL": "stand-in"}
            with model, Installation(settings) as site:
                site.start_all()
                with site.client(site.add_user("ana")) as client:
                    measure(site, client, export, total, loaded, read)


if __name__ == "__main__":
    main()
