"""The one client of OpenAI-compatible models. It tries once: retries belong to the caller.

Requests run on a single event loop beside the calling threads, so that a caller can close its request at
any moment, even before the server has sent a header. The SDK is imported by the first request: it takes a
fifth of a process's start, and many never need it.
"""

import asyncio
import atexit
import queue
import threading
import time
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from greppa.providers.pacing import Pacer, Report
from greppa.providers.replies import ModelSilent, Reply, ReplyBuilder
from greppa.providers.spec import ModelSpec

T = TypeVar("T")
Json = dict[str, Any]

# How often a waiting caller is asked whether it still wants the reply.
CHECK_SECONDS = 0.25
CLOSE_SECONDS = 2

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
    from greppa.providers import sdk

    body = {"messages": messages, "stream": True, "stream_options": {"include_usage": True}, **options}
    if tools:
        body["tools"] = tools

    async def read(report: Report) -> Reply:
        builder = ReplyBuilder()
        with Pacer(report) as pacer:
            async with await sdk.post(model, body) as chunks:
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
    from greppa.providers import sdk

    body = {"messages": messages, "max_tokens": max_tokens, "temperature": 0}
    if schema:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}

    async def read(report: Report) -> Reply:
        builder = ReplyBuilder()
        builder.add(await sdk.post(model, body))
        return builder.finished()

    return _run(read, silence=timeout, check=check)


def list_models(base_url: str, api_key: str = "", *, timeout: float = 10) -> list[str]:
    from greppa.providers import sdk

    async def read(report: Report) -> list[str]:
        listing = await sdk.get(base_url, api_key, "/models")
        return sorted(str(model["id"]) for model in listing["data"] or ())

    return _run(read, silence=timeout)


def _run(
    read: Callable[[Report], Coroutine[None, None, T]],
    *,
    silence: float,
    check: Callable[[], None] = lambda: None,
    on_progress: Callable[[list[str]], None] = lambda pieces: None,
) -> T:
    from greppa.providers import sdk

    with _starting:
        if not _thread.is_alive():
            _thread.start()
            atexit.register(lambda: _submit(sdk.close()).result(CLOSE_SECONDS))
    arrivals: queue.SimpleQueue[list[str] | None] = queue.SimpleQueue()
    request = _submit(read(arrivals.put))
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
        with sdk.explained():
            return request.result()
    finally:
        request.cancel()


def _submit(work: Coroutine[None, None, T]) -> Future[T]:
    return asyncio.run_coroutine_threadsafe(work, _loop)
