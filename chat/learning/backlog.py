"""Which lessons are due. They yield to answers, and a failing one is tried a bounded number of times."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from django.db import InterfaceError, OperationalError
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Now

from chat.learning.models import Lesson
from chat.models import Message
from greppa.base.errors import Forbidden, NotFound, Refusal, TooLarge
from greppa.providers.replies import ModelError

logger = logging.getLogger(__name__)

Stage = Lesson.Stage

# With this many answers open, nothing is learned from anyone.
BUSY_ANSWERS = 4
# An installation that is always busy still learns, this much later.
LONGEST_YIELD = timedelta(minutes=1)
# The wait doubles with each failure, so a model may be down for about an hour.
FIRST_RETRY = timedelta(seconds=15)
MOST_FAILURES = 9


def note(answer: Message) -> None:
    """Called as an answer ends. The sweep does the rest."""
    trivial = (answer.trace.get("triage") or {}).get("kind") == "trivial"
    if answer.scope_ids and not answer.conversation.temporary and not trivial:
        lesson = Lesson(answer_id=answer.id, conversation_id=answer.conversation_id)
        Lesson.objects.bulk_create([lesson], ignore_conflicts=True)


def due() -> QuerySet[Lesson]:
    """Oldest first."""
    answering = Message.objects.filter(is_open=True)
    free = ~Exists(answering[BUSY_ANSWERS - 1 :]) & ~Exists(
        answering.filter(user=OuterRef("conversation__user"))
    )
    ripe = Lesson.objects.filter(due_at__lte=Now())
    return ripe.filter(Q(due_at__lte=Now() - LONGEST_YIELD) | free).order_by("due_at")


def with_turns(lessons: QuerySet[Lesson]) -> QuerySet[Lesson]:
    return lessons.select_related("answer__parent", "answer__user", "answer__key", "answer__conversation")


def advance(lessons: Sequence[Lesson], stage: Stage, *, after: timedelta = timedelta()) -> None:
    rows(lessons).update(stage=stage, failures=0, due_at=Now() + after)


def rows(lessons: Sequence[Lesson]) -> QuerySet[Lesson]:
    return Lesson.objects.filter(pk__in=[lesson.pk for lesson in lessons])


def drop_orphans() -> None:
    """Those of answers that ended while their conversation was being deleted."""
    Lesson.objects.filter(~Exists(Message.objects.filter(id=OuterRef("answer_id")))).delete()


class Interrupted(Exception):
    """An answer needs the model. The lessons stay due."""


@contextmanager
def attempting(lessons: Sequence[Lesson]) -> Iterator[None]:
    """A failure of the block holds up no other lessons."""
    try:
        yield
    except (Interrupted, OperationalError, InterfaceError):
        raise
    except (Forbidden, NotFound, TooLarge) as refusal:
        logger.info("Nothing is learned from the answer %s: %s", lessons[0].pk, refusal.code)
        rows(lessons).delete()
    except Exception as error:
        failures = max(lesson.failures for lesson in lessons)
        # An unexpected error's words may quote a message, which the log's formatter leaves out.
        expected = isinstance(error, ModelError | Refusal)
        logger.warning(
            "Learning from the answer %s failed: %s",
            lessons[0].pk,
            type(error).__name__,
            exc_info=not expected,
        )
        if failures + 1 >= MOST_FAILURES:
            rows(lessons).delete()
        else:
            rows(lessons).update(failures=F("failures") + 1, due_at=Now() + FIRST_RETRY * 2**failures)
