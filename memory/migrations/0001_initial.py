import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("drain", "Drain"),
                            ("read", "Read"),
                            ("embed", "Embed"),
                            ("compact", "Compact"),
                            ("collect", "Collect"),
                            ("erase", "Erase"),
                            ("discard", "Discard"),
                            ("import", "Import"),
                            ("learn", "Learn"),
                            ("study", "Study"),
                        ],
                        max_length=10,
                    ),
                ),
                ("subject", models.CharField(max_length=200)),
                ("due_at", models.DateTimeField(null=True)),
                ("enqueued_at", models.DateTimeField(null=True)),
                ("holder", models.UUIDField(null=True)),
                ("lease_until", models.DateTimeField(null=True)),
                ("failures", models.PositiveIntegerField(db_default=0)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("kind", "subject"), name="job_once")],
            },
        ),
        migrations.CreateModel(
            name="Scope",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("personal", "Personal"), ("org", "Org"), ("named", "Named")], max_length=10
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "quota",
                    models.PositiveBigIntegerField(
                        blank=True, help_text="In bytes. Empty means no limit.", null=True
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("version", models.PositiveBigIntegerField(default=0)),
                ("size", models.PositiveBigIntegerField(default=0)),
                ("format_version", models.PositiveIntegerField(default=0)),
                ("document_count", models.PositiveIntegerField(default=0)),
                ("passage_count", models.PositiveIntegerField(default=0)),
                ("fact_count", models.PositiveIntegerField(default=0)),
                ("embedding_model", models.CharField(blank=True, max_length=500)),
                ("dimension", models.PositiveIntegerField(default=0)),
                ("embedded", models.PositiveIntegerField(default=0)),
                ("unembedded", models.PositiveIntegerField(default=0)),
                ("erasing", models.BooleanField(default=False)),
                ("error", models.TextField(blank=True)),
                (
                    "org",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="scopes",
                        to="accounts.org",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="scopes",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                ("row", models.BigAutoField(primary_key=True, serialize=False)),
                ("id", models.UUIDField(default=uuid.uuid4, editable=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("note", "Note"),
                            ("transcript", "Transcript"),
                            ("file", "File"),
                            ("exchange", "Exchange"),
                            ("episode", "Episode"),
                        ],
                        max_length=10,
                    ),
                ),
                ("title", models.CharField(blank=True, max_length=300)),
                ("at", models.DateTimeField(blank=True, null=True)),
                ("origin", models.CharField(blank=True, max_length=100)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("size", models.PositiveBigIntegerField(default=0)),
                ("filename", models.CharField(blank=True, max_length=1000)),
                ("sha256", models.CharField(blank=True, max_length=64)),
                ("original", models.CharField(blank=True, max_length=200)),
                ("source", models.CharField(blank=True, max_length=200)),
                (
                    "status",
                    models.CharField(
                        choices=[("queued", "Queued"), ("indexed", "Indexed"), ("failed", "Failed")],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("progress", models.FloatField(default=0)),
                ("error", models.TextField(blank=True)),
                ("warnings", models.JSONField(blank=True, default=list)),
                ("passage_count", models.PositiveIntegerField(default=0)),
                (
                    "added_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "scope",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="documents",
                        to="memory.scope",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("change_id", models.CharField(max_length=200)),
                ("kind", models.CharField(max_length=40)),
                ("document_id", models.UUIDField(blank=True, null=True)),
                ("origin", models.CharField(blank=True, max_length=100)),
                ("payload", models.JSONField(blank=True, null=True)),
                ("passages", models.BinaryField(blank=True, null=True)),
                ("size", models.PositiveBigIntegerField(default=0)),
                ("hurried", models.BooleanField(default=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("unread", "Unread"),
                            ("waiting", "Waiting"),
                            ("published", "Published"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "scope",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="memory.scope",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ScopeMember",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("owner", "Owner"),
                            ("admin", "Admin"),
                            ("member", "Member"),
                            ("viewer", "Viewer"),
                        ],
                        default="member",
                        max_length=10,
                    ),
                ),
                (
                    "scope",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="members", to="memory.scope"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scope_memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="scope",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("kind__in", ["personal", "named"]), ("org__isnull", True), ("user__isnull", False)
                    ),
                    models.Q(("kind__in", ["org", "named"]), ("org__isnull", False), ("user__isnull", True)),
                    _connector="OR",
                ),
                name="scope_has_one_owner",
            ),
        ),
        migrations.AddConstraint(
            model_name="scope",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "personal")), fields=("user",), name="one_personal_scope"
            ),
        ),
        migrations.AddConstraint(
            model_name="scope",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "org")), fields=("org",), name="one_org_scope"
            ),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(fields=["scope", "-created_at", "-row"], name="document_list"),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(
                condition=models.Q(("origin", ""), _negated=True),
                fields=["scope", "origin"],
                name="document_origin",
            ),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(
                condition=models.Q(("status", "indexed"), _negated=True),
                fields=["scope", "status"],
                name="unsettled_documents",
            ),
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(fields=("scope", "id"), name="document_once"),
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    models.Q(("sha256", ""), _negated=True), models.Q(("status", "failed"), _negated=True)
                ),
                fields=("scope", "sha256"),
                name="file_once",
            ),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(
                condition=models.Q(("status__in", ["unread", "waiting"])),
                fields=["scope", "id"],
                name="open_changes",
            ),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["scope", "created_at"], name="recent_changes"),
        ),
        migrations.AddConstraint(
            model_name="change",
            constraint=models.UniqueConstraint(fields=("scope", "change_id"), name="change_once"),
        ),
        migrations.AddConstraint(
            model_name="scopemember",
            constraint=models.UniqueConstraint(fields=("scope", "user"), name="one_scope_member"),
        ),
    ]
