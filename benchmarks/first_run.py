"""A new user's first run: `make up` in a fresh clone with empty caches, up to an answer that cites a note.

    python -m benchmarks.first_run

It clones the last commit, and downloads about 1.1 GB. Memory is the proportional set size (PSS) of `make up`
and everything under it, so it needs Linux. A second start, on the same home, is timed too.
"""

import subprocess
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from greppa.local.program import Program
from tests.support.journeys import NOTE, indexed
from tests.support.up import Up

ROOT = Path(__file__).parent.parent
SAMPLE_SECONDS = 0.5
CACHES = ("PIP_CACHE_DIR", "UV_CACHE_DIR", "HF_HOME", "GREPPA_DOWNLOADS")


def megabytes(up: Up) -> Counter[str]:
    """By program, with its children."""
    programs = {up.pid(path.stem): path.stem for path in up.home.glob("run/*.pid") if path.read_text()}
    used: Counter[str] = Counter()
    for process in [psutil.Process(up.process.pid), *up.descendants()]:
        with suppress(psutil.Error):
            line = (programs[each.pid] for each in [process, *process.parents()] if each.pid in programs)
            used[next(line, "up").partition("-")[0]] += process.memory_full_info().pss // 10**6
    return used


class Watcher(threading.Thread):
    """Prints what `make up` prints, with the time, and keeps the peak of its memory."""

    def __init__(self, up: Up) -> None:
        super().__init__(daemon=True)
        self.up, self.began, self.peak, self.done = up, time.monotonic(), 0, threading.Event()

    def say(self, text: str) -> None:
        print(f"{time.monotonic() - self.began:6.1f} s  {text}", flush=True)

    def run(self) -> None:
        shown = 0
        while not self.done.wait(SAMPLE_SECONDS):
            with suppress(OSError, psutil.Error):  # Processes and their files come and go.
                lines = self.up.output().splitlines()
                for line in lines[shown:]:
                    if line.endswith(" ..."):
                        self.say(line)
                shown = len(lines)
                self.peak = max(self.peak, megabytes(self.up).total())


def fresh_clone(folder: Path) -> Up:
    clone, caches = folder / "greppa", folder / "caches"
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    empty = {name: str(caches / name.lower()) for name in CACHES}
    up = Up(folder, empty, command=[str(clone / ".venv" / "bin" / "greppa")])
    up.start_seconds = 3600
    direct = up.process.program
    up.process.program = Program("up", ["make", "up", f"ARGS=--port={up.port}"], clone, direct.environment)
    return up


def first_answer(up: Up, watcher: Watcher) -> None:
    with up.client(up.add_user("ana", admin=True)) as client:
        watcher.say("An account exists")
        indexed(client, json={"text": NOTE})
        watcher.say("A note is indexed")
        accepted = client.post("/chat", json={"message": "Where does my pet like to nap?"}).json()
        path = f"/messages/{accepted['message_id']}"
        with client.stream("GET", f"{path}/stream") as stream:
            lines = stream.iter_lines()
            if "event: token" in lines:
                watcher.say("First token")
            list(lines)
        answer = client.get(path).json()
        if answer["status"] != "done" or [hit["text"] for hit in answer["sources"]] != [NOTE]:
            raise SystemExit(f"The answer did not draw on the note: {answer}")
        watcher.say(f"FIRST ANSWER: {answer['text']!r}")
        # The web process loads the embedding model for its first search.
        client.post("/scopes/me/search", json={"query": "pet"}).raise_for_status()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # Postgres runs its downloaded programs as another user than root.
        up = fresh_clone(Path(folder))
        watcher = Watcher(up)
        watcher.start()
        with up:
            watcher.say("Running")
            first_answer(up, watcher)
            used = megabytes(up)
            watcher.done.set()
        parts = ", ".join(f"{name} {size}" for name, size in used.most_common())
        print(f"Memory: {used.total()} MB ({parts}); at its peak {max(watcher.peak, used.total())} MB")
        began = time.monotonic()
        with up:
            print(f"A second start: {time.monotonic() - began:.1f} s")


if __name__ == "__main__":
    main()
