"""Trying a provider or a model for an administrator, by the same client that answers use."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from greppa.base.errors import Unavailable
from greppa.providers import llm
from greppa.providers.catalog import spec_of
from greppa.providers.encryption import decrypt
from greppa.providers.models import LanguageModel, Provider
from greppa.providers.replies import ModelError

# Long enough for a local server to load a model, and shorter than a proxy's usual patience.
ANSWER_SECONDS = 50


@contextmanager
def _key_of(provider: Provider) -> Iterator[str]:
    key = decrypt(provider.encrypted_key)
    try:
        yield key
    except ModelError as error:
        # Some servers repeat the key that they refuse.
        raise Unavailable(str(error).replace(key, "[key]") if key else str(error)) from None


def offered_names(provider: Provider) -> list[str]:
    with _key_of(provider) as key:
        return llm.list_models(provider.base_url, key)


def seconds_to_answer(model: LanguageModel) -> float:
    started = time.monotonic()
    with _key_of(model.provider) as key:
        question = [{"role": "user", "content": "Say hello."}]
        llm.complete(replace(spec_of(model), api_key=key), question, max_tokens=16, timeout=ANSWER_SECONDS)
    return time.monotonic() - started
