"""Readers of both transports that check the protocol as they go, and share no code with the clients."""

import json
import threading
import time
from contextlib import closing, suppress

import httpx2
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from tests.support.processes import DEADLINE, wait_until


class Transcript:
    """What one client holds."""

    def __init__(self, cursor=None):
        self.events, self.text, self.cursor, self.ending = [], "", cursor, None

    def apply(self, event):
        assert self.ending is None, f"{event} came after the ending"
        if event["id"]:
            attempt, seq = map(int, event["id"].split("-"))
            last_attempt, last_seq = map(int, (self.cursor or "0-0").split("-"))
            assert (attempt, seq) == (last_attempt, last_seq + 1) or (attempt > last_attempt and seq == 1)
            assert seq > 1 or attempt == 1 or event["type"] == "reset"
        if event["type"] == "reset":
            self.text, self.cursor = "", None
        elif event["type"] == "token":
            self.text += event["data"]["text"]
        elif event["type"] in ("done", "error"):
            self.ending = event
        self.cursor = event["id"] or self.cursor
        self.events.append(event)

    def read(self, events):
        for event in events:
            self.apply(event)
        return self

    @property
    def resets(self):
        return [event["data"]["reason"] for event in self.events if event["type"] == "reset"]


def socket(url, key=None, **options):
    headers = options.pop("headers", {"Authorization": f"Bearer {key}"})
    return connect(f"ws{url[4:]}/ws/v1", additional_headers=headers, proxy=None, max_size=None, **options)


def exchange(connection, frame):
    connection.send(frame if isinstance(frame, str | bytes) else json.dumps(frame))
    return receive(connection)


def receive(connection):
    return json.loads(connection.recv(DEADLINE))


def until_ending(connection):
    while True:
        yield (event := receive(connection))
        if event["type"] in ("done", "error"):
            return


def over_websocket(url, key, message_id, after=None):
    with socket(url, key) as connection:
        connection.send(json.dumps({"type": "resume", "message_id": message_id, "after": after}))
        yield from until_ending(connection)


_http = httpx2.Client(trust_env=False, timeout=DEADLINE, limits=httpx2.Limits(max_keepalive_connections=0))


def over_sse(url, key, message_id, after=None):
    headers = {"Authorization": f"Bearer {key}"} | ({"Last-Event-ID": after} if after else {})
    with _http.stream("GET", f"{url}/api/v1/messages/{message_id}/stream", headers=headers) as response:
        fields = {}
        for line in response.raise_for_status().iter_lines(max_line_length=None):
            if line:
                name, _, value = line.partition(":")
                fields[name] = value.strip()
                continue
            if "event" in fields:
                assert fields["event"] != "reset" or "id" in fields, "a reset must set or clear the cursor"
                yield {
                    "type": fields["event"],
                    "id": fields.get("id") or None,
                    "data": json.loads(fields["data"]),
                }
            fields = {}


TRANSPORTS = (over_sse, over_websocket)
DROPPED = (httpx2.HTTPError, WebSocketException, OSError, EOFError)


class Follower(Transcript):
    """Follows an answer in a thread, and resumes whenever its reading ends before the answer does."""

    def __init__(self, transport, url, key, message_id):
        super().__init__()
        self._failure = None
        self._thread = threading.Thread(target=self._run, args=(transport, url, key, message_id), daemon=True)
        self._thread.start()

    def _run(self, transport, *answer):
        deadline = time.monotonic() + DEADLINE
        try:
            while self.ending is None and time.monotonic() < deadline:
                with suppress(*DROPPED), closing(transport(*answer, self.cursor)) as events:
                    self.read(e for e in events if e["data"].get("code") not in ("stalled", "unavailable"))
                time.sleep(0.05)
        except Exception as failure:
            self._failure = failure

    def wait_for(self, text):
        wait_until(lambda: text in self.text or self._failure, f"the text {text!r}")

    def finish(self):
        self._thread.join()
        if self._failure:
            raise self._failure
        assert self.ending, "the answer hung"
        return self
