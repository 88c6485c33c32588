"""Which answers may start: those of a conversation in order, and only so many of one user's at once."""

from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import BooleanField, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.functions import Now
from redis import RedisError

from chat.models import Message
from greppa.base import redis
from greppa.base.joined import Joined
from greppa.base.tasks import enqueue

# A task that has not been taken up after this long is presumed lost. A second one is harmless.
LOST_AFTER = timedelta(seconds=3)
LOST_IN_BACKLOG_AFTER = timedelta(seconds=30)
QUEUE = "generation"

_STARTABLE = """
chat_message.is_open
AND (chat_message.lease_until IS NULL OR chat_message.lease_until < statement_timestamp())
AND (chat_message.attempt > 0 OR chat_message.cancel_requested OR (
    SELECT count(*) < %s
        AND count(*) FILTER (WHERE earlier.conversation_id = chat_message.conversation_id) = 0
    FROM chat_message AS earlier
    WHERE earlier.is_open AND earlier.user_id = chat_message.user_id
        AND earlier.created_at < chat_message.created_at
))
"""
_STARTABLE_ANSWER = Joined(
    Message,
    ("user", "key", "conversation", "parent"),
    f"chat_message.id = %s AND {_STARTABLE}",
    is_relayed="EXISTS (SELECT FROM gateway_relay WHERE answer_id = chat_message.id)",
)


def startable() -> QuerySet[Message]:
    """Answers that no worker holds and whose turn has come.

    A user's answers are accepted one at a time, so their order is fixed and needs no lock here.
    """
    return Message.objects.filter(RawSQL(_STARTABLE, [_most_running()], output_field=BooleanField()))


def startable_answer(message_id: UUID) -> Message | None:
    """With all that an attempt reads."""
    return _STARTABLE_ANSWER.first(message_id, _most_running())


def _most_running() -> int:
    return int(settings.GREPPA_RUNNING_ANSWERS) if settings.GREPPA_RATE_LIMITS else 2**31


def start_next(ended: Message) -> None:
    """Enqueues the answers that were waiting for this one to end."""
    queue = Q(user=ended.user_id) if settings.GREPPA_RATE_LIMITS else Q(conversation=ended.conversation_id)
    _enqueue(startable().filter(queue))


def requeue_lost() -> None:
    """Enqueues the answers whose task or worker has gone."""
    lost = Q(enqueued_at=None) | Q(enqueued_at__lt=Now() - LOST_AFTER)
    try:
        backlog = redis.client().llen(QUEUE)
    except RedisError:
        return  # Nothing could be enqueued either.
    if backlog:
        # Their tasks are most likely in that backlog, which copies would only lengthen.
        lost &= Q(attempt__gt=0) | Q(enqueued_at=None) | Q(enqueued_at__lt=Now() - LOST_IN_BACKLOG_AFTER)
    _enqueue(startable().filter(lost))


def _enqueue(answers: QuerySet[Message]) -> None:
    if ids := list(answers.order_by("created_at").values_list("id", flat=True)):
        Message.objects.filter(id__in=ids).update(enqueued_at=Now())
    for id_ in ids:
        enqueue("chat.answer", id_)
