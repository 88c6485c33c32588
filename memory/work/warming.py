"""Fetching scopes ahead of the first question. Caches belong to processes, so every worker hears the request.

It is only ever a head start: a request may be lost, and a failure is left to the search that meets it.
"""

import logging
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from uuid import UUID

from redis import RedisError

from greppa.accounts.actors import Actor
from greppa.base import redis
from greppa.base.database import borrowing
from greppa.base.errors import Refusal
from greppa.providers.search_models import embedding_model
from memory.models import Change, Scope
from memory.scopes.access import permitted
from memory.scopes.files import open_scope
from memory.work import jobs
from memory.work.embedding import PROBE, embed_promptly

logger = logging.getLogger(__name__)

CHANNEL = "memory:warm"
# Opening one page after another asks once.
REPEAT_SECONDS = 30
# Below the client's socket timeout.
LISTEN_SECONDS = 2


def warm(actor: Actor, scope_ids: Iterable[UUID | str] | None = None) -> None:
    """Asks for those of the scopes that the actor may read, by default all, and returns at once."""
    # Someone who opens a chat expects it to know what they said a moment ago in another.
    homes = permitted(actor).filter(kind__in=Scope.PRIVATE_KINDS)
    for scope in homes.filter(changes__status=Change.Status.WAITING).distinct():
        jobs.schedule(jobs.DRAIN, scope)
    scopes = permitted(actor).filter(version__gt=0)
    with suppress(RedisError):
        for scope in scopes if scope_ids is None else scopes.filter(id__in=scope_ids):
            if redis.client().set(f"{CHANNEL}:{scope.id}:{scope.version}", "", nx=True, ex=REPEAT_SECONDS):
                redis.client().publish(CHANNEL, str(scope.id))


def listen(*, searches: bool = True) -> None:
    """Serves requests in the background for the life of the process. If it `searches`, it loads vectors."""
    threading.Thread(target=_listen, args=(searches,), name="warming", daemon=True).start()


def _listen(searches: bool) -> None:
    while True:
        try:
            with redis.client().pubsub(ignore_subscribe_messages=True) as requests:
                requests.subscribe(CHANNEL)
                while True:
                    if request := requests.get_message(timeout=LISTEN_SECONDS):
                        _hydrate(request["data"], searches)
        except Exception as error:
            logger.warning("Warming was interrupted by %s", type(error).__name__)
            time.sleep(LISTEN_SECONDS)


def _hydrate(scope_id: str, searches: bool) -> None:
    model = embedding_model()
    with (
        borrowing(),
        suppress(Refusal, Scope.DoesNotExist),
        open_scope(Scope.objects.get(id=scope_id)).read() as reader,
    ):
        if reader and searches:
            reader.warm()
    # A local model loads on first use. A server would charge for the call.
    if not model.base_url:
        embed_promptly(model, [PROBE])
