"""Working through the backlog. Every step may be repeated, and none brings back what was deleted."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.utils import timezone

from chat.branches import ancestors
from chat.learning import backlog, episodes, extraction, storing
from chat.learning.backlog import Interrupted, Stage
from chat.learning.indexing import index_turn
from chat.learning.models import Lesson
from chat.learning.own_words import announces_other_words, starts_role_play
from chat.learning.requests import read_request
from chat.learning.statements import Statement
from chat.models import Message, Role
from greppa.base.database import release_connection
from greppa.providers import llm
from greppa.providers.catalog import background_model
from greppa.providers.spec import ModelSpec
from memory import facts, outbox
from memory.models import Change

# Between batches, the work looks again at whether answers are waiting.
BATCH = 20
# A conversation is summarised after this many turns, even if it goes on.
LONG_TURNS = 10
# How far back a conversation is read for the start of a role play.
ROLE_PLAY_MESSAGES = 40
# How long a batch waits for its facts to be published, in order to tell open pages of them.
NOTICE_SECONDS = 10
WATCH_SECONDS = 0.25
# A worker stops taking batches after this long, so that it can be stopped. The sweep starts it again.
SHIFT_SECONDS = 5

_Stored = list[tuple[Message, Change]]


def index_due() -> None:
    """The stage that needs no model."""
    end = time.monotonic() + SHIFT_SECONDS
    while time.monotonic() < end and (batch := _due(Stage.INDEX)[:BATCH]):
        stored: _Stored = []
        for lesson in batch:
            with backlog.attempting([lesson]):
                stored += _index(lesson)
        _announce(stored)


def study_due() -> None:
    """The stages that ask the model. Facts come before episodes."""
    end = time.monotonic() + SHIFT_SECONDS
    with suppress(Interrupted):
        while time.monotonic() < end:
            if batch := _due(Stage.FACTS)[: extraction.BATCH]:
                # One request never holds two people's words.
                _extract([lesson for lesson in batch if lesson.answer.user_id == batch[0].answer.user_id])
            elif batch := _due(Stage.EPISODE)[:1]:
                _summarise(batch[0])
            else:
                return


def _due(stage: Stage) -> Sequence[Lesson]:
    return list(backlog.with_turns(backlog.due().filter(stage=stage))[:BATCH])


def _index(lesson: Lesson) -> _Stored:
    answer = lesson.answer
    scope, question = storing.own_scope(answer), storing.question_of(answer)
    if (request := read_request(question.text)) and not request.more:
        backlog.rows([lesson]).delete()
        return []
    index_turn(scope, answer)
    sure, doubtful = extraction.candidates(question.text)
    if (sure or doubtful) and not _speaks_as_themselves(question):
        sure, doubtful = [], []
    stored = _store(answer, sure)
    if doubtful:
        backlog.advance([lesson], Stage.FACTS)
    else:
        _await_episode(lesson)
    return stored


def _speaks_as_themselves(question: Message) -> bool:
    earlier = [each.text for each in ancestors(question, limit=ROLE_PLAY_MESSAGES) if each.role == Role.USER]
    return not earlier or not (any(map(starts_role_play, earlier)) or announces_other_words(earlier[-1]))


def _extract(batch: list[Lesson]) -> None:
    verdicts: list[tuple[Lesson, list[Statement]]] = []
    with backlog.attempting(batch):
        model = background_model()
        batch = batch[:1] if model.starter else batch
        offered = [extraction.candidates(storing.question_of(lesson.answer).text)[1] for lesson in batch]
        kept = iter(extraction.lasting(model, [each for own in offered for each in own], _asking(model)))
        verdicts = [
            (lesson, [each for each in own if next(kept)]) for lesson, own in zip(batch, offered, strict=True)
        ]
    stored: _Stored = []
    for lesson, statements in verdicts:
        with backlog.attempting([lesson]):
            stored += _store(lesson.answer, statements)
            _await_episode(lesson)
    _announce(stored)


def _store(answer: Message, statements: list[Statement]) -> _Stored:
    stored: _Stored = []
    for statement in statements:
        scope, fact = storing.own_scope(answer), storing.fact_from(answer, statement)
        change_id = storing.change_id(fact)
        # An answer's tool may have stored it, and the user undone that.
        if not scope.changes.filter(origin=fact.origin, change_id__startswith=change_id).exists():
            stored.append((answer, facts.put_fact(scope, fact, change_id=change_id)))
    return stored


def _announce(stored: _Stored) -> None:
    end = time.monotonic() + NOTICE_SECONDS
    for answer, change in dict(stored).items():
        if outbox.wait(change, end - time.monotonic()):
            storing.announce(answer)


def _await_episode(lesson: Lesson) -> None:
    waiting = Lesson.objects.filter(conversation=lesson.conversation_id, stage=Stage.EPISODE)
    long = waiting.count() + 1 >= LONG_TURNS
    backlog.advance([lesson], Stage.EPISODE, after=timedelta() if long else _quiet())


def _summarise(lesson: Lesson) -> None:
    waiting = Lesson.objects.filter(conversation=lesson.conversation_id, stage=Stage.EPISODE)
    batch = list(backlog.with_turns(waiting).order_by("answer__created_at")[:LONG_TURNS])
    quiet_at = lesson.answer.conversation.updated_at + _quiet()
    if not batch or (len(batch) < LONG_TURNS and quiet_at > timezone.now()):
        waiting.update(due_at=quiet_at)
        return
    with backlog.attempting([*batch, lesson]):
        model, answers = background_model(), [each.answer for each in batch]
        episodes.summarise(storing.own_scope(answers[-1]), answers, model, _asking(model))
        backlog.rows(batch).delete()


def _quiet() -> timedelta:
    return timedelta(seconds=settings.GREPPA_QUIET_SECONDS)


def _asking(model: ModelSpec) -> extraction.Complete:
    """The starter model does one thing at a time, so a request to it is closed as soon as anyone asks."""
    watch = _watching() if model.starter else lambda: None
    watch()
    release_connection()
    return partial(llm.complete, check=watch)


def _watching() -> Callable[[], None]:
    next_look = 0.0

    def watch() -> None:
        nonlocal next_look
        if time.monotonic() >= next_look:
            next_look = time.monotonic() + WATCH_SECONDS
            answering = Message.objects.filter(is_open=True).exists()
            release_connection()
            if answering:
                raise Interrupted

    return watch
