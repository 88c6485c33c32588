"""Conversations are trees of messages. An answer's row is also the truth about the work on it."""

import uuid
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models
from django.db.models.functions import Now
from django.utils.functional import cached_property

from greppa.accounts.actors import Actor
from greppa.accounts.models import ApiKey, User
from memory.models import Scope


class Words(models.Func):
    """A user's text as words for search. The migration `chat_search` defines the function."""

    function = "chat_words"
    output_field = SearchVectorField()


class Project(models.Model):
    """A scope with chats of its own. Its id, its name, its files and who may use it are the scope's."""

    scope = models.OneToOneField(Scope, models.CASCADE, primary_key=True, related_name="+")
    instructions = models.TextField(blank=True)
    # For its new chats. Empty means the installation's default.
    model = models.CharField(max_length=200, blank=True)

    def __str__(self) -> str:
        return str(self.pk)


class Conversation(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="conversations")
    title = models.CharField(max_length=200)
    # The title is still the start of the first question, and a model may replace it.
    needs_title = models.BooleanField(default=False)
    pinned = models.BooleanField(default=False)
    archived = models.BooleanField(default=False)
    # Neither reads nor writes memory, and is in no list.
    temporary = models.BooleanField(default=False)
    # Empty means the installation's default.
    model = models.CharField(max_length=200, blank=True)
    scope_ids = ArrayField(models.UUIDField(), default=list, blank=True)
    project = models.ForeignKey(Project, models.SET_NULL, null=True, blank=True, related_name="conversations")
    # After a move: the scopes that may still hold what was learned from it.
    left_scope_ids = ArrayField(models.UUIDField(), default=list, db_default=[], blank=True)
    instructions = models.TextField(blank=True, default="", db_default="")
    # Null leaves it to the model's settings.
    temperature = models.FloatField(null=True, blank=True)
    # The servers of outside tools that are turned on for it.
    tool_server_ids = ArrayField(models.UUIDField(), default=list, db_default=[], blank=True)
    # The end of the visible branch.
    leaf = models.ForeignKey("Message", models.SET_NULL, null=True, blank=True, related_name="+")
    # Where an imported conversation came from, so that it is never added twice.
    imported_as = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(db_default=Now())
    updated_at = models.DateTimeField(db_default=Now())

    class Meta:
        indexes = [
            models.Index(fields=["user", "-updated_at", "-id"], name="conversation_list"),
            GinIndex(Words("user", "title"), name="title_words"),
            models.Index(
                fields=["updated_at"], condition=models.Q(temporary=True), name="temporary_conversations"
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["user", "imported_as"], condition=~models.Q(imported_as=""), name="imported_once"
            )
        ]

    def __str__(self) -> str:
        return str(self.id)


class Role(models.TextChoices):
    USER = "user"
    ASSISTANT = "assistant"


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    CANCELLED = "cancelled"
    FAILED = "failed"


UNFINISHED = (Status.QUEUED, Status.RUNNING)
# Stands for a question in which the user wrote nothing, such as another app's lone picture.
NO_TEXT = "(No text.)"
# The parts of an answer's trace that later turns read.
PASSED_ON = ("drew_on", "outside_calls", "repeats")


class Message(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="messages")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    # Messages leave only with their conversation; a cascade here would recurse once per turn.
    parent = models.ForeignKey("self", models.DO_NOTHING, null=True, blank=True, related_name="children")
    role = models.CharField(max_length=10, choices=Role)
    status = models.CharField(max_length=10, choices=Status, default=Status.DONE)
    text = models.TextField(blank=True)
    created_at = models.DateTimeField(db_default=Now())
    # Of the versions at a fork, this one was showing when the reader last left the branch.
    chosen = models.BooleanField(default=False, db_default=False)
    # Of a question: the documents sent with it, each {scope_id, document_id}.
    attachments = models.JSONField(default=list, blank=True)

    # What an answer was asked with.
    key = models.ForeignKey(ApiKey, models.SET_NULL, null=True, blank=True, related_name="+")
    model = models.CharField(max_length=200, blank=True)
    scope_ids = ArrayField(models.UUIDField(), default=list, blank=True)
    idempotency_key = models.CharField(max_length=200, blank=True)
    request_digest = models.CharField(max_length=64, blank=True)

    # What the model thought before it wrote, and for how long. It is never part of the text.
    reasoning = models.TextField(blank=True, default="", db_default="")
    reasoning_seconds = models.FloatField(null=True, blank=True)
    # Stands for the server and the model that were asked, whatever they are called later.
    served_by = models.CharField(max_length=16, blank=True, default="", db_default="")

    # What came of it. Sources, claims and the trace hold references to memory, never its text.
    sources = models.JSONField(default=list, blank=True)
    claims = models.JSONField(default=list, blank=True)
    trace = models.JSONField(default=dict, blank=True)
    # What the user should know about how it was made, such as a source that failed.
    warnings = models.JSONField(default=list, blank=True)
    usage = models.JSONField(null=True, blank=True)
    finish_reason = models.CharField(max_length=40, blank=True)
    error = models.JSONField(null=True, blank=True)

    # The work on it. An answer is open from its acceptance until its ending is in the log.
    is_open = models.BooleanField(default=False)
    attempt = models.PositiveIntegerField(default=0)
    # Attempts that a stopping worker passed on; they don't count towards giving up.
    handed_on = models.PositiveIntegerField(default=0)
    lease_until = models.DateTimeField(null=True, blank=True)
    enqueued_at = models.DateTimeField(null=True, blank=True)
    cancel_requested = models.BooleanField(default=False)
    last_event_id = models.CharField(max_length=30, blank=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["user", "created_at"], condition=models.Q(is_open=True), name="open_answers"
            ),
            models.Index(fields=["conversation", "created_at"], name="conversation_messages"),
            GinIndex(Words("user", "text"), name="message_words"),
            models.Index(fields=["user"], condition=~models.Q(attachments=[]), name="attaching_messages"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["user", "idempotency_key"],
                condition=~models.Q(idempotency_key=""),
                name="one_answer_per_idempotency_key",
            )
        ]

    def __str__(self) -> str:
        return str(self.id)

    @property
    def is_finished(self) -> bool:
        return self.status not in UNFINISHED

    @cached_property
    def is_relayed(self) -> bool:
        """Whether an OpenAI client asked for this answer, with a prompt of its own."""
        return hasattr(self, "relay")

    @cached_property
    def passed_on(self) -> dict[str, Any]:
        """Each part of `PASSED_ON`, which is None if the trace lacks it."""
        return {name: self.trace.get(name) for name in PASSED_ON}

    @property
    def question(self) -> "Message":
        """Of an answer."""
        assert self.parent is not None
        return self.parent

    @property
    def actor(self) -> Actor:
        """Who asked, with the restrictions of the key that they asked with."""
        return Actor(self.user, self.key)
