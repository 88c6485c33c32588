from typing import Any
from uuid import UUID

from celery import shared_task
from celery.signals import worker_shutting_down

from chat import titles
from chat.turn import attempt, turnstile
from chat.turn.lease import keeper


@shared_task(name="chat.answer")
def answer(message_id: str) -> None:
    turnstile.enter()
    try:
        attempt.run(UUID(message_id))
    finally:
        turnstile.leave()


@shared_task(name="chat.title")
def title(answer_id: str) -> None:
    titles.name_conversation(UUID(answer_id))


@worker_shutting_down.connect
def hand_on_answers(**signal: Any) -> None:
    keeper.begin_stop()
