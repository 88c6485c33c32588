"""Notices tell a user's open sockets that something changed. They may be lost, and carry no guarantee."""

import json
from contextlib import suppress

from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction
from redis import RedisError

from greppa.base import redis

# Makes each socket of the user authenticate again, and close if it cannot.
ACCESS_CHANGED = "access"


def channel(user_id: int) -> str:
    return f"notices:{user_id}"


def notify(user_id: int, topic: str, **data: object) -> None:
    """Publishes once the current transaction has committed."""
    notice = json.dumps({"topic": topic, **data}, cls=DjangoJSONEncoder)

    def publish() -> None:
        with suppress(RedisError):
            redis.client().publish(channel(user_id), notice)

    transaction.on_commit(publish)
