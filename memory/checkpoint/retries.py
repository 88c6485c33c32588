"""Every retry is bounded, and waits a random time so that rivals fall out of step."""

import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

from .backend import Backend, StoreError
from .errors import Unavailable

T = TypeVar("T")

FIRST_PAUSE_SECONDS = 0.02
LONGEST_PAUSE_SECONDS = 1.0


@dataclass(frozen=True)
class Retries:
    attempts: int

    def pause(self, attempt: int, at_least: float = 0.0) -> None:
        """Wait after the failure of `attempt`, counted from 0, unless it was the last."""
        if attempt + 1 < self.attempts:
            longest = min(FIRST_PAUSE_SECONDS * 2**attempt, LONGEST_PAUSE_SECONDS)
            time.sleep(at_least + random.uniform(longest / 2, longest))

    def call(self, key: object, request: Callable[[], T]) -> T:
        """Repeat `request` while the store fails in a way that may pass."""
        attempt = 0
        while True:
            try:
                return request()
            except StoreError as error:
                if error.permanent or attempt + 1 == self.attempts:
                    raise Unavailable(key, f"the object store failed: {error}") from error
                self.pause(attempt, error.retry_after)
            attempt += 1

    def download(self, backend: Backend, name: str) -> Iterator[bytes]:
        """An object's bytes, for a reader that cannot start again. The first chunk is here on return."""

        def begin() -> Iterator[bytes]:
            rest = iter(backend.download(name))
            return chain([next(rest, b"")], rest)

        return self.call(name, begin)
