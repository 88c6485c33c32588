"""What Postgres knows of memory: who owns it, what is in it and what is on its way.

A memory's text rests in its scope's file and its uploaded original. An outbox row holds it only until it is
published, or, if it failed, until a person retries, replaces or discards it.
"""

import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.functional import cached_property

from greppa.accounts.models import Org, Role, User
from greppa.providers.search_models import embedding_model

TITLE_CHARACTERS = 300


class Scope(models.Model):
    """One SQLite file, and who may open it."""

    class Kind(models.TextChoices):
        PERSONAL = "personal"
        ORG = "org"
        NAMED = "named"
        # A personal project's. It holds what was learned from chats, so it is never shared or transferred.
        PROJECT = "project"
        # Holds the files of a user's temporary chats. It is in no list, and no chat searches it.
        TEMPORARY = "temporary"

    PRIVATE_KINDS = (Kind.PERSONAL, Kind.PROJECT)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=100)
    # A cascade would leave the file behind: `delete_scopes_of` comes before deleting an owner.
    user = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="scopes")
    org = models.ForeignKey(Org, models.PROTECT, null=True, blank=True, related_name="scopes")
    quota = models.PositiveBigIntegerField(null=True, blank=True, help_text="In bytes. Empty means no limit.")
    created_at = models.DateTimeField(default=timezone.now)
    # Of a personal project: only its own chats read it, and they read nothing else.
    closed = models.BooleanField(default=False, db_default=False)

    # The latest published generation. Version 0 has no file.
    version = models.PositiveBigIntegerField(default=0)
    size = models.PositiveBigIntegerField(default=0)
    format_version = models.PositiveIntegerField(default=0)
    document_count = models.PositiveIntegerField(default=0)
    passage_count = models.PositiveIntegerField(default=0)
    fact_count = models.PositiveIntegerField(default=0)
    # Of the times of the open items on its agenda, or empty if none has a time.
    agenda_digest = models.CharField(max_length=64, blank=True, default="", db_default="")
    # When an export was last added to it. What was due before then has had its reminder elsewhere.
    imported_at = models.DateTimeField(null=True, blank=True)
    embedding_model = models.CharField(max_length=500, blank=True)
    dimension = models.PositiveIntegerField(default=0)
    # How many passages and facts have a vector of that model, and how many still lack one.
    embedded = models.PositiveIntegerField(default=0)
    unembedded = models.PositiveIntegerField(default=0)

    # A change that erases is waiting, so the file may hold documents that have no row.
    erasing = models.BooleanField(default=False)
    # Why the last write failed, until one succeeds.
    error = models.TextField(blank=True)
    # When its stored objects were last checked, and what was wrong with them then.
    verified_at = models.DateTimeField(null=True, blank=True)
    damage = models.TextField(blank=True, default="", db_default="")

    # Set by `memory.scopes.access`: the role of the actor for whom this row was read.
    role: str

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(
                    user__isnull=False,
                    org__isnull=True,
                    kind__in=["personal", "named", "temporary", "project"],
                )
                | Q(user__isnull=True, org__isnull=False, kind__in=["org", "named"]),
                name="scope_has_one_owner",
            ),
            models.UniqueConstraint(fields=["user"], condition=Q(kind="personal"), name="one_personal_scope"),
            models.UniqueConstraint(fields=["org"], condition=Q(kind="org"), name="one_org_scope"),
            models.UniqueConstraint(
                fields=["user"], condition=Q(kind="temporary"), name="one_temporary_scope"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.id})"

    @cached_property
    def label(self) -> str:
        """What a reader is shown. `scopes.access` sets it where they may read another of that name."""
        return self.name

    @property
    def is_private(self) -> bool:
        """Whether chats learn into it. Nobody but its owner can ever read such a scope."""
        return self.kind in self.PRIVATE_KINDS

    @property
    def owner(self) -> User | Org | None:
        return self.user or self.org

    @property
    def embedding_progress(self) -> float:
        """The share of passages and facts that have a vector of the installation's model."""
        total = self.embedded + self.unembedded
        usable = self.embedded if self.embedding_model == embedding_model().name else 0
        return usable / total if total else 1.0

    @property
    def key(self) -> str:
        """Where the file is in the object store."""
        return f"{'orgs' if self.kind == self.Kind.ORG else 'scopes'}/{self.id}/memory.sqlite"


class ScopeMember(models.Model):
    """A person's role in a named scope."""

    scope = models.ForeignKey(Scope, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="scope_memberships")
    role = models.CharField(max_length=10, choices=Role, default=Role.MEMBER)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scope", "user"], name="one_scope_member")]

    def __str__(self) -> str:
        return f"{self.user} in {self.scope}"


class Document(models.Model):
    """The row leaves as soon as a delete is accepted, before the file has caught up."""

    class Kind(models.TextChoices):
        NOTE = "note"
        TRANSCRIPT = "transcript"
        FILE = "file"
        EXCHANGE = "exchange"
        EPISODE = "episode"

    class Status(models.TextChoices):
        QUEUED = "queued"
        INDEXED = "indexed"
        FAILED = "failed"

    row = models.BigAutoField(primary_key=True)
    scope = models.ForeignKey(Scope, models.CASCADE, related_name="documents", db_index=False)
    # Unique within its scope only, because an export keeps its ids wherever it is imported.
    id = models.UUIDField(default=uuid.uuid4, editable=False)
    kind = models.CharField(max_length=10, choices=Kind)
    title = models.CharField(max_length=TITLE_CHARACTERS, blank=True)
    at = models.DateTimeField(null=True, blank=True)
    # The conversation that it came from.
    origin = models.CharField(max_length=100, blank=True)
    added_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    # The bytes that were sent.
    size = models.PositiveBigIntegerField(default=0)
    # Rises with every edit, so that an editor can tell that another came first.
    revision = models.PositiveIntegerField(default=0, db_default=0)

    # Of a file.
    filename = models.CharField(max_length=1000, blank=True)
    sha256 = models.CharField(max_length=64, blank=True)
    # Its name in the object store. Empty if the file failed, or came in an export.
    original = models.CharField(max_length=200, blank=True)
    # A label by which a program, such as `greppa sync`, finds the files that it added.
    source = models.CharField(max_length=200, blank=True)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    # From 0 to 1.
    progress = models.FloatField(default=0)
    # Why it failed, or why it is still queued.
    error = models.TextField(blank=True)
    # What was left out of a file that was otherwise read.
    warnings = models.JSONField(default=list, blank=True)
    passage_count = models.PositiveIntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(fields=["scope", "-created_at", "-row"], name="document_list"),
            # Every question looks among these, and a long history has a hundred times as many others.
            models.Index(
                fields=["scope"], condition=Q(kind__in=["note", "transcript", "file"]), name="added_documents"
            ),
            models.Index(fields=["scope", "origin"], condition=~Q(origin=""), name="document_origin"),
            models.Index(
                fields=["scope", "status"], condition=~Q(status="indexed"), name="unsettled_documents"
            ),
        ]
        constraints = [
            models.UniqueConstraint(fields=["scope", "id"], name="document_once"),
            models.UniqueConstraint(
                fields=["scope", "sha256"], condition=~Q(sha256="") & ~Q(status="failed"), name="file_once"
            ),
        ]

    def __str__(self) -> str:
        return str(self.id)

    @property
    def label(self) -> str:
        """What to call it. A note's first words would be its text, so an untitled one is just "Note"."""
        return self.title or self.filename or self.kind.capitalize()

    @property
    def has_original(self) -> bool:
        return bool(self.original)


class Change(models.Model):
    """The outbox. A row is committed before its change is accepted, and closes only when that is settled."""

    class Status(models.TextChoices):
        # A file whose passages have yet to be extracted. Later changes pass it.
        UNREAD = "unread"
        WAITING = "waiting"
        PUBLISHED = "published"
        FAILED = "failed"

    scope = models.ForeignKey(Scope, models.CASCADE, related_name="changes", db_index=False)
    # Recorded in the file with the change, so that applying it twice does nothing.
    change_id = models.CharField(max_length=200)
    kind = models.CharField(max_length=40)
    document_id = models.UUIDField(null=True, blank=True)
    origin = models.CharField(max_length=100, blank=True)
    # Both are emptied once they are no longer needed. A file's passages are compressed, apart from the JSON.
    payload = models.JSONField(null=True, blank=True)
    passages = models.BinaryField(null=True, blank=True)
    # About how many bytes of text it holds.
    size = models.PositiveBigIntegerField(default=0)
    hurried = models.BooleanField(default=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    # How often its file has been given to a parser.
    attempts = models.PositiveIntegerField(default=0)
    # Why it failed, or why it is still waiting after a try.
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(
                fields=["scope", "id"], condition=Q(status__in=["unread", "waiting"]), name="open_changes"
            ),
            models.Index(fields=["scope", "created_at"], name="recent_changes"),
            models.Index(fields=["scope", "id"], condition=~Q(error=""), name="unapplied_changes"),
        ]
        constraints = [models.UniqueConstraint(fields=["scope", "change_id"], name="change_once")]

    def __str__(self) -> str:
        return self.change_id


OPEN = (Change.Status.UNREAD, Change.Status.WAITING)
