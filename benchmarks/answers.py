"""What Greppa adds to an answer, beside the same client reading the same scripted model directly.

    python -m benchmarks.answers [first-token per-token crowd long-chat resume idle takeover] [--crowds 100]

The client is a bare reader of server-sent events, which the model and Greppa both speak; the websocket's
figures stand beside its own. The model runs in a process of its own, and stamps each token as it sends it.
"""

import argparse
import asyncio
import json
import multiprocessing
import re
import resource
import statistics
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from urllib.parse import urlsplit

import psutil
from websockets.asyncio.client import ClientConnection, connect

from benchmarks import corpus
from tests.support.journeys import NOTE, indexed
from tests.support.live import Live, Person
from tests.support.model import Reply, ScriptedModel

# When each token was sent, and when it arrived.
Stamps = list[tuple[float, float]]

# About what three months of chats leave.
FACTS = 60
# Each turn of a long chat has words of its own: a question of 20, and an answer of 110.
TURNS = corpus.generate(700, 1).texts


def in_sentences(text: str) -> str:
    words = text.split()
    return " ".join(" ".join(words[at : at + 14]).capitalize() + " [1]." for at in range(0, len(words), 14))


def scripted(body: dict) -> Reply:
    if turn := re.search(r"\(turn (\d+)\)$", body["messages"][-1]["content"]):
        return Reply(in_sentences(TURNS[int(turn[1])]))
    tokens, rate = map(int, body["messages"][-1]["content"].split()[-2:])
    return Reply(pieces=[lambda: f"{time.time():.6f} "] * tokens, delay=1 / rate if rate else 0)


def question(tokens: int, rate: int) -> str:
    return f"Where does my cat sleep? {tokens} {rate}"


async def http(url: str, key: str, body: dict | None = None) -> AsyncIterator[bytes]:
    """The lines of a response. A full client would cost as much as what it measures."""
    address, data = urlsplit(url), json.dumps(body).encode() if body else b""
    reader, writer = await asyncio.open_connection(address.hostname, address.port, limit=2**22)
    head = [
        f"{'POST' if body else 'GET'} {address.path} HTTP/1.0",
        f"Host: {address.netloc}",
        f"Authorization: Bearer {key}",
        "Connection: close",
        "Content-Type: application/json",
        f"Content-Length: {len(data)}",
    ]
    writer.write("\r\n".join([*head, "", ""]).encode() + data)
    async for line in reader:
        yield line
    writer.close()


async def read_tokens(lines: AsyncIterator[bytes], token: Callable[[dict], str | None]) -> Stamps:
    payloads = (json.loads(line[6:]) async for line in lines if line.startswith(b"data: {"))
    return [stamp async for payload in payloads for stamp in stamps_in(token(payload) or "")]


def stamps_in(text: str) -> Stamps:
    return [(float(sent), time.time()) for sent in text.split()]


class Bench:
    def __init__(self, site: Live, crowds: list[int]) -> None:
        self.site, self.person, self.crowds = site, site.person(), crowds
        self.ways = {"direct": self.direct, "SSE": self.sse, "websocket": self.websocket}
        self._sockets: list[ClientConnection] = []

    async def direct(self, message: str) -> Stamps:
        body = {"messages": [{"role": "user", "content": message}], "stream": True}
        lines = http(f"{self.site.model.url}/chat/completions", "", body)
        return await read_tokens(
            lines, lambda chunk: chunk["choices"] and chunk["choices"][0]["delta"].get("content")
        )

    async def sse(self, message: str) -> Stamps:
        reply = [
            line async for line in http(f"{self.site.url}/api/v1/chat", self.person.key, {"message": message})
        ]
        return await self.resume_sse(json.loads(reply[-1])["message_id"])

    async def resume_sse(self, answer: str) -> Stamps:
        lines = http(f"{self.site.url}/api/v1/messages/{answer}/stream", self.person.key)
        return await read_tokens(lines, lambda data: len(data) == 1 and data.get("text"))

    def connect(self) -> connect:
        headers = {"Authorization": f"Bearer {self.person.key}"}
        return connect(
            f"ws{self.site.url[4:]}/ws/v1", additional_headers=headers, proxy=None, open_timeout=60
        )

    async def websocket(self, message: str) -> Stamps:
        return await self.over_socket({"type": "chat", "message": message})

    async def over_socket(self, frame: dict) -> Stamps:
        """Sockets are kept, as a page keeps its own."""
        socket = self._sockets.pop() if self._sockets else await self.connect()
        await socket.send(json.dumps(frame))
        stamps = []
        while (event := json.loads(await socket.recv()))["type"] not in ("done", "error"):
            if event["type"] == "token":
                stamps += stamps_in(event["data"]["text"])
        assert event["type"] == "done", event
        self._sockets.append(socket)
        return stamps

    async def settle(self) -> None:
        """Lets earlier answers' titles and indexing end, so that they count against no other row."""
        workers = [psutil.Process(process.pid) for role in self.site.processes.values() for process in role]
        while True:
            for worker in workers:
                worker.cpu_percent()
            await asyncio.sleep(1)
            if sum(worker.cpu_percent() for worker in workers) < 15:
                return

    async def first_token(self) -> None:
        waits = {}
        for name, way in self.ways.items():
            samples = []
            for _ in range(45):
                started = time.time()
                samples.append((await way(question(5, 0)))[0][1] - started)
                await asyncio.sleep(0.15)
            waits[name] = statistics.median(samples[5:]) * 1000
        report("First token, p50", waits, "ms")

    async def per_token(self) -> None:
        whole, steady = {}, {}
        for name, way in self.ways.items():
            await self.settle()
            answers = await asyncio.gather(*(way(question(500, 50)) for _ in range(20)))
            assert all(len(stamps) == 500 for stamps in answers)
            tokens = [stamp for stamps in answers for stamp in stamps]
            all_begun = max(stamps[0][1] for stamps in answers)
            whole[name], steady[name] = p99(tokens), p99([s for s in tokens if s[0] > all_begun])
        report("Each token of 20 answers at 50 tokens/s, p99", whole, "ms")
        report("  once all 20 have begun", steady, "ms")

    def spent(self) -> float:
        """The processor seconds of the web process and of the worker that writes answers."""
        processes = (psutil.Process(self.site.processes[role][0].pid) for role in ("web", "generation"))
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    async def crowd(self) -> None:
        for size in self.crowds:
            totals, each = {}, {}
            for name, way in self.ways.items():
                # Earlier answers stay out of memory, so that each crowd recalls from the same.
                self.site.sql("DELETE FROM learning_pendingturn")
                await self.settle()
                started, before = time.time(), self.spent()
                answers = await asyncio.gather(*(way(question(200, 20)) for _ in range(size)))
                assert all(len(stamps) == 200 for stamps in answers)
                totals[name], each[name] = time.time() - started, (self.spent() - before) / size * 1000
            report(f"{size:,} answers of 200 tokens at 20 tokens/s", totals, "s")
            print(
                f"  processor time for each: SSE {each['SSE']:.0f} ms, websocket {each['websocket']:.0f} ms"
            )

    async def long_chat(self) -> None:
        """Two people with a chat each, who then ask in turn. A question's time runs to its `done`."""

        async def ask(person: Person, chat: dict[str, str], turn: int) -> float:
            message = f"What about {' '.join(TURNS[-turn].split()[:20])}? (turn {turn})"
            started, api = time.time(), f"{self.site.url}/api/v1"
            reply = [line async for line in http(f"{api}/chat", person.key, {"message": message, **chat})]
            accepted = json.loads(reply[-1])
            lines = [
                line async for line in http(f"{api}/messages/{accepted['message_id']}/stream", person.key)
            ]
            assert b"event: done\n" in lines
            chat["conversation_id"] = accepted["conversation_id"]
            return (time.time() - started) * 1000

        chats: dict[int, tuple[Person, dict[str, str]]] = {
            turns: (self.site.person(), {}) for turns in (30, 300)
        }
        for turns, chat in chats.items():
            indexed(chat[0].http, json={"text": f"My notes say this. {TURNS[0]}"})
            for turn in range(turns - 5):
                await ask(*chat, turn)
        samples: dict[int, list[float]] = {turns: [] for turns in chats}
        while self.site.sql("SELECT FROM learning_pendingturn WHERE stage = 'index'"):
            await asyncio.sleep(1)
        await self.settle()
        for turn in range(300, 311):
            for turns, chat in chats.items():
                samples[turns].append(await ask(*chat, turn))
        short, long = (statistics.median(times) for times in samples.values())
        print(
            f"Asking in a chat of 30 turns, p50: {short:.0f} ms; of 300: {long:.0f} ms ({long / short:.2f}x)"
        )

    async def resume(self) -> None:
        answer = self.person.ask(question(2000, 0))
        await self.resume_sse(answer)
        await self.settle()
        readings = {
            "direct": lambda: self.direct(question(2000, 0)),
            "SSE": lambda: self.resume_sse(answer),
            "websocket": lambda: self.over_socket({"type": "resume", "message_id": answer}),
        }
        times = {}
        for name, reading in readings.items():
            samples = []
            for _ in range(11):
                started = time.time()
                assert len(await reading()) == 2000
                samples.append(time.time() - started)
            times[name] = statistics.median(samples) * 1000
        report("Resuming 2,000 tokens, p50", times, "ms")

    async def idle(self) -> None:
        # A fresh process has no freed memory for the sockets to hide in.
        web = psutil.Process(self.site.processes["web"][0].restart().pid)
        self._sockets.clear()
        async with AsyncExitStack() as sockets:
            measured = []
            for batches in (2, 40):
                for _ in range(batches):
                    await asyncio.gather(*(sockets.enter_async_context(self.connect()) for _ in range(50)))
                await asyncio.sleep(3)
                [postgres] = self.site.sql("SELECT count(*) FROM pg_stat_activity WHERE datname = 'greppa'")
                measured.append(
                    (web.memory_info().rss, len(self.site.redis.client().client_list()), postgres["count"])
                )
        (rss, *few), (rss_after, *many) = measured
        print(f"2,000 more idle sockets: {(rss_after - rss) / 2000 / 1024:.1f} KB each")
        print(f"  Redis and Postgres connections with 100 sockets: {few}; with 2,100: {many}")

    async def takeover(self) -> None:
        """Kills the only worker, and starts it again as its supervisor would."""
        answer, [worker] = self.person.ask(question(400, 20)), self.site.processes["generation"]
        follower, _ = self.person.follow(answer)
        follower.wait_for(" ")
        killed = time.time()
        worker.kill()
        worker.start()
        while not (follower.resets and follower.text):
            await asyncio.sleep(0.01)
        print(f"From SIGKILL of the worker to the next token: {time.time() - killed:.1f} s")


def p99(stamps: Stamps) -> float:
    return statistics.quantiles((arrived - sent for sent, arrived in stamps), n=100)[98] * 1000


def report(measure: str, values: dict[str, float], unit: str) -> None:
    direct = values.pop("direct")
    ours = (
        f"{name} {value:.1f} {unit} (+{value - direct:.1f}, {value / direct:.2f}x)"
        for name, value in values.items()
    )
    print(f"{measure}: direct {direct:.1f} {unit}, {', '.join(ours)}", flush=True)


def fill_memory(person: Person) -> None:
    """Notes to recall from, and a profile that every prompt shows."""

    def state(number: int) -> None:
        fact = {
            "text": f"Visited branch {number} with a colleague, and liked it.",
            "about": f"Team {number % 9}",
        }
        person.http.post("/scopes/me/facts", json=fact).raise_for_status()

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(state, range(FACTS)))
    for number in range(50):
        note = {"text": f"Shelf {number} holds the invoices of {1970 + number}."}
        person.http.post("/scopes/me/documents", json=note).raise_for_status()
    indexed(person.http, json={"text": NOTE})


async def measure(site: Live, names: list[str], crowds: list[int]) -> None:
    bench = Bench(site, crowds)
    fill_memory(bench.person)
    answer = bench.person.ask(question(1, 0))
    await bench.resume_sse(answer)
    assert bench.person.message(answer)["sources"], "recall is part of what is measured"
    for name in names:
        psutil.cpu_times_percent()
        await getattr(bench, name.replace("-", "_"))()
        if (stolen := getattr(psutil.cpu_times_percent(), "steal", 0)) > 2:
            print(f"  meanwhile the host gave {stolen:.0f}% of these cores' time to other machines")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    rows = ["first-token", "per-token", "crowd", "long-chat", "resume", "idle", "takeover"]
    parser.add_argument("rows", nargs="*", default=rows)
    parser.add_argument("--crowds", nargs="+", type=int, default=[100], help="answers at once")
    parser.add_argument("--window", default="128000", help="the model's, in tokens")
    options = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    model = ScriptedModel()
    model.on_answer = scripted
    multiprocessing.get_context("fork").Process(target=model.serve_forever, daemon=True).start()
    # The last of a large crowd can wait past the usual window, and these readers don't resume when stalled.
    settings = {"GREPPA_LLM_CONTEXT": options.window, "GREPPA_RESUME_WINDOW": "1800"}
    with Live(model, GREPPA_RATE_LIMITS="false", **settings) as site:
        asyncio.run(measure(site.start_all(), options.rows, options.crowds))


if __name__ == "__main__":
    main()
