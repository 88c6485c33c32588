"""The one client of OpenAI-compatible models. It tries once: retries belong to the caller.

Requests run on a single event loop beside the calling threads, so that a caller can close its request at
any moment, even before the server has sent a header.
"""

import asyncio
import queue
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, TypeVar

import httpx2
import openai

from greppa.providers.pacing import Pacer, Report
from greppa.providers.replies import ModelError, ModelSilent, Reply, ReplyBuilder, describe
from greppa.providers.spec import ModelSpec

T = TypeVar("T")
Json = dict[str, Any]

# How often a waiting caller is asked whether it still wants the reply.
CHECK_SECONDS = 0.1
# Servers differ in which of these they take. One that is refused by name is left out from then on.
OPTIONAL = ("stream_options", "response_format", "temperature", "max_tokens")

_refused: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
_loop = asyncio.new_event_loop()
_starting = threading.Lock()
_thread = threading.Thread(target=_loop.run_forever, name="models", daemon=True)


def stream(
    model: ModelSpec,
    messages: Sequence[Json],
    *,
    on_progress: Callable[[list[str]], None],
    check: Callable[[], None],
    silence: float,
    tools: Sequence[Json] = (),
    **options: Any,
) -> Reply:
    """Calls `on_progress` with the pieces of text that have arrived: none, if the model is only thinking.

    If either callback raises, the request is closed. Keep-alives don't count against `silence`.
    """
    body = {"messages": messages, "stream": True, "stream_options": {"include_usage": True}, **options}
    if tools:
        body["tools"] = tools

    async def read(report: Report) -> Reply:
        builder = ReplyBuilder()
        with Pacer(report) as pacer:
            async with await _post(model, body) as chunks:
                async for chunk in chunks:
                    if (text := builder.add(chunk)) is not None:
                        await pacer.add(text)
        return builder.finished()

    return _run(read, silence=silence, check=check, on_progress=on_progress)


def complete(
    model: ModelSpec,
    messages: Sequence[Json],
    *,
    max_tokens: int,
    schema: Json | None = None,
    timeout: float = 120,
    check: Callable[[], None] = lambda: None,
) -> Reply:
    """A plain request at temperature 0. A server may ignore the JSON `schema`, so check what comes back."""
    body = {"messages": messages, "max_tokens": max_tokens, "temperature": 0}
    if schema:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}

    async def read(report: Report) -> Reply:
        builder = ReplyBuilder()
        builder.add(await _post(model, body))
        return builder.finished()

    return _run(read, silence=timeout, check=check)


def list_models(base_url: str, api_key: str = "", *, timeout: float = 10) -> list[str]:
    async def read(report: Report) -> list[str]:
        listing: Any = await _client(base_url, api_key).get("/models", cast_to=object)
        return sorted(str(model["id"]) for model in listing["data"] or ())

    return _run(read, silence=timeout)


@lru_cache(maxsize=32)
def _client(base_url: str, api_key: str) -> openai.AsyncOpenAI:
    # Given no key, the SDK would send the one in OPENAI_API_KEY to whatever server this is.
    timeout = httpx2.Timeout(None, connect=10)
    return openai.AsyncOpenAI(base_url=base_url, api_key=api_key or "none", max_retries=0, timeout=timeout)


async def _post(model: ModelSpec, body: Json) -> Any:
    """Plain dictionaries come back: building the SDK's typed objects costs more than the rest of a token."""
    refused = _refused[model.base_url, model.remote_name]
    while True:
        sent = {"model": model.remote_name, **{key: body[key] for key in body if key not in refused}}
        if "max_tokens" in refused and "max_tokens" in body:
            sent["max_completion_tokens"] = body["max_tokens"]
        try:
            return await _client(model.base_url, model.api_key).post(
                "/chat/completions",
                body=sent,
                cast_to=object,
                stream=bool(body.get("stream")),
                stream_cls=openai.AsyncStream[object],
            )
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            named = {key for key in OPTIONAL if key in sent and key in error.message}
            if "max_completion_tokens" not in error.message:
                named.discard("max_tokens")
            if not named:
                raise
            refused |= named


def _run(
    read: Callable[[Report], Coroutine[None, None, T]],
    *,
    silence: float,
    check: Callable[[], None] = lambda: None,
    on_progress: Callable[[list[str]], None] = lambda pieces: None,
) -> T:
    with _starting:
        if not _thread.is_alive():
            _thread.start()
    arrivals: queue.SimpleQueue[list[str] | None] = queue.SimpleQueue()
    request = asyncio.run_coroutine_threadsafe(read(arrivals.put), _loop)
    request.add_done_callback(lambda _: arrivals.put(None))
    try:
        deadline = time.monotonic() + silence
        batch: list[list[str] | None] = []
        while None not in batch:
            batch = []
            with suppress(queue.Empty):
                batch.append(arrivals.get(timeout=CHECK_SECONDS))
            batch += [arrivals.get() for _ in range(arrivals.qsize())]
            check()
            if batch and batch[0] is not None:
                on_progress([piece for pieces in batch for piece in pieces or () if piece])
                deadline = time.monotonic() + silence
            elif not batch and time.monotonic() > deadline:
                raise ModelSilent(f"The model sent nothing for {silence:g} seconds.")
        with _explained():
            return request.result()
    finally:
        request.cancel()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        status = error.status_code
        # A server's words about a key may quote the key.
        cause = (
            "it refused the API key." if status in (401, 403) else describe(error.body or "no reason given.")
        )
        wait = error.response.headers.get("retry-after", "")
        raise ModelError(
            f"The model's server answered {status}: {cause}",
            retryable=status >= 500 or status in (408, 409, 429),
            retry_after=float(wait) if wait.replace(".", "", 1).isdecimal() else None,
        ) from error
    except (openai.APIConnectionError, httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise ModelError("The model's server could not be reached, or dropped the connection.") from error
    except openai.APIError as error:
        raise ModelError(f"The model reported an error: {describe(error.message)}") from error
    except (ValueError, TypeError, AttributeError, LookupError) as error:
        raise ModelError("The server's reply is not in the OpenAI format. Check its address.") from error
