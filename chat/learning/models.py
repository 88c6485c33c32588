"""The turns that memory has yet to learn from. A row holds no text, and leaves after its last stage."""

from django.db import models
from django.db.models.functions import Now

from chat.models import Conversation, Message


class Lesson(models.Model):
    class Stage(models.TextChoices):
        # Index the turn, and store the facts that its wording settles.
        INDEX = "index"
        # Ask the model about its other statements.
        FACTS = "facts"
        # Wait for the conversation to be quiet or long.
        EPISODE = "episode"

    # Without constraints, so that an answer which ends during its conversation's delete fails neither.
    answer = models.OneToOneField(
        Message, models.DO_NOTHING, primary_key=True, db_constraint=False, related_name="+"
    )
    conversation = models.ForeignKey(Conversation, models.CASCADE, db_constraint=False, related_name="+")
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.INDEX)
    due_at = models.DateTimeField(db_default=Now())
    # Of this stage.
    failures = models.PositiveIntegerField(default=0)

    class Meta:
        indexes = [models.Index(fields=["due_at"], name="due_lessons")]

    def __str__(self) -> str:
        return f"{self.stage} {self.answer_id}"
