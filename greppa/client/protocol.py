"""The client's rules, free of I/O so that the blocking and the async client share them."""

import json
import random
import time
import uuid
import warnings
from collections.abc import Mapping
from datetime import date
from typing import Any

import httpx2

from greppa.client.results import Answer, Document, Event, GreppaError, SendOptions

FIRST_PAUSE = 0.1
LONGEST_PAUSE = 5.0
POLL_SECONDS = 0.2
LARGEST_PAGE = 200
# The server writes to a stream at least every ten seconds, so a longer silence is a dead connection.
TIMEOUT = httpx2.Timeout(30, connect=10)
# Each stream holds a connection, and none should wait for another to end.
CONNECTIONS = httpx2.Limits(max_connections=None, max_keepalive_connections=20)


def connection_options(url: str, api_key: str) -> dict[str, Any]:
    headers = {"Authorization": f"Bearer {api_key}"}
    return {
        "base_url": f"{url.rstrip('/')}/api/v1",
        "headers": headers,
        "timeout": TIMEOUT,
        "limits": CONNECTIONS,
    }


def question(message: str, options: SendOptions) -> dict[str, Any]:
    """With an idempotency key, so that sending it again after a lost reply asks nothing twice."""
    # Only a warning, since a released program may rely on such a keyword being passed on.
    for unknown in options.keys() - SendOptions.__annotations__:
        warnings.warn(f"Unexpected keyword {unknown!r}, which Greppa ignores.", stacklevel=3)
    return {"message": message, "idempotency_key": uuid.uuid4().hex, **options}


def only(kind: type, given: Mapping[str, object]) -> Mapping[str, object]:
    """Refuses a keyword that the `TypedDict` lacks, as Python would. The server might ignore it."""
    if unknown := given.keys() - kind.__annotations__:
        raise TypeError(
            f"Unexpected keyword {min(unknown)!r}. Choose from: {', '.join(kind.__annotations__)}."
        )
    return given


def as_json(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value.isoformat() if isinstance(value, date) else value for name, value in fields.items()}


def page_query(filters: Mapping[str, object], cursor: str | None) -> dict[str, object]:
    """None would be sent as an empty text."""
    query = {**filters, "limit": LARGEST_PAGE, "cursor": cursor}
    return {name: value for name, value in query.items() if value is not None}


def body_of(response: httpx2.Response) -> Any:
    try:
        return response.json() if response.content else None
    except ValueError:
        raise _unexpected(response) from None


def _refusal(response: httpx2.Response) -> GreppaError:
    match body_of(response):
        case {"error": {"code": code, "message": message}}:
            return GreppaError(code, message, response.status_code)
    return _unexpected(response)


def _unexpected(response: httpx2.Response) -> GreppaError:
    message = f"{response.url} answered {response.status_code}, and not as Greppa does."
    return GreppaError("unexpected_reply", message, response.status_code)


class Backoff:
    """Says how long to wait before another try, and raises when there should be none."""

    def __init__(self, patience: float, *, repeatable: bool = True) -> None:
        self._patience = patience
        self._repeatable = repeatable
        self.succeeded()

    def succeeded(self) -> None:
        self._failures = 0
        self._failing_since: float | None = None

    def after_refusal(self, response: httpx2.Response) -> float:
        passing = response.status_code == 429 or (self._repeatable and response.status_code >= 500)
        asked = response.headers.get("Retry-After", "")
        if not passing or (pause := self._pause(float(asked) if asked.isdecimal() else 0)) is None:
            raise _refusal(response)
        return pause

    def after_error(self, error: Exception) -> float:
        unsent = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
        hopeless = isinstance(error, httpx2.UnsupportedProtocol | httpx2.LocalProtocolError)
        if hopeless or not (unsent or self._repeatable) or (pause := self._pause(0)) is None:
            raise GreppaError("network", f"The server could not be reached: {error}") from error
        return pause

    def _pause(self, at_least: float) -> float | None:
        now = time.monotonic()
        self._failing_since = self._failing_since or now
        pause = min(LONGEST_PAUSE, FIRST_PAUSE * 2 ** min(self._failures, 10)) * random.uniform(0.5, 1)
        pause = max(pause, at_least)
        self._failures += 1
        return pause if now + pause - self._failing_since <= self._patience else None


class Reading:
    """One answer across connections. The cursor moves only with a whole event."""

    def __init__(self, after: str | None, text: str, reasoning: str = "") -> None:
        self.ended = False
        self._cursor = after
        self._text = text
        self._reasoning = reasoning
        self._fields: dict[str, str] = {}

    def reconnect(self) -> dict[str, str]:
        """Forgets any half of an event, and gives the headers for the next connection."""
        self._fields = {}
        return {"Last-Event-ID": self._cursor} if self._cursor else {}

    def feed(self, line: str) -> Event | None:
        if line:
            name, _, value = line.partition(":")
            self._fields[name] = value.removeprefix(" ")
            return None
        fields, self._fields = self._fields, {}
        if "event" not in fields:
            return None
        type_, data, id_ = fields["event"], json.loads(fields["data"]), fields.get("id") or None
        if type_ == "reset":
            self._text, self._reasoning, self._cursor = "", "", None
        elif type_ == "token":
            self._text += data["text"]
        elif type_ == "reasoning":
            self._reasoning += data["text"]
        self._cursor = id_ or self._cursor
        self.ended = type_ in ("done", "error")
        return Event(
            type=type_, data=data, id=id_, text=self._text, reasoning=self._reasoning, cursor=self._cursor
        )


def outcome(last: Event) -> Answer:
    if last.type == "error":
        raise GreppaError(last.data["code"], last.data["message"])
    return Answer(**last.data)


def is_queued(document: Document, deadline: float) -> bool:
    if document.status == "failed":
        raise GreppaError("indexing_failed", f"The document could not be indexed: {document.error}")
    if document.status != "indexed" and time.monotonic() > deadline:
        raise GreppaError("timeout", "The document is accepted, but not indexed yet. Ask again later.")
    return document.status != "indexed"
