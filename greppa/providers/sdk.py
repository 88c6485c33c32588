"""Requests to a language model through the OpenAI SDK, and its errors in the user's words."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import aiohttp
import httpx2
import openai

from greppa.providers.replies import ModelError, describe
from greppa.providers.spec import ModelSpec

Json = dict[str, Any]

# Servers differ in which of these they take. One that is refused by name is left out from then on.
OPTIONAL = ("stream_options", "response_format", "temperature", "max_tokens")

_clients: dict[tuple[str, str], openai.AsyncOpenAI] = {}
_refused: defaultdict[tuple[str, str], set[str]] = defaultdict(set)


def _client(base_url: str, api_key: str) -> openai.AsyncOpenAI:
    if (base_url, api_key) not in _clients:
        _clients[base_url, api_key] = openai.AsyncOpenAI(
            base_url=base_url,
            # Given no key, the SDK would send the one in OPENAI_API_KEY to whatever server this is.
            api_key=api_key or "none",
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=10),
            # The default transport takes far more processor time for each token.
            http_client=openai.DefaultAioHttpClient(),
        )
    return _clients[base_url, api_key]


async def close() -> None:
    while _clients:
        await _clients.popitem()[1].close()


async def get(base_url: str, api_key: str, path: str) -> Any:
    return await _client(base_url, api_key).get(path, cast_to=object)


async def post(model: ModelSpec, body: Json) -> Any:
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


@contextmanager
def explained() -> Iterator[None]:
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
    except (openai.APIConnectionError, httpx2.HTTPError, httpx2.InvalidURL, aiohttp.ClientError) as error:
        raise ModelError("The model's server could not be reached, or dropped the connection.") from error
    except openai.APIError as error:
        raise ModelError(f"The model reported an error: {describe(error.message)}") from error
    except (ValueError, TypeError, AttributeError, LookupError) as error:
        raise ModelError("The server's reply is not in the OpenAI format. Check its address.") from error
