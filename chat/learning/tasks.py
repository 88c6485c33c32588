from celery import shared_task

from chat.learning import lessons
from memory import jobs


@shared_task(name="memory.learn")
def learn(subject: str) -> None:
    jobs.run(jobs.Kind.LEARN, subject, lambda _: lessons.index_due())


@shared_task(name="memory.study")
def study(subject: str) -> None:
    jobs.run(jobs.Kind.STUDY, subject, lambda _: lessons.study_due())
