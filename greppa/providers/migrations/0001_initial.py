import uuid

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="ModelChoice",
            fields=[
                (
                    "purpose",
                    models.CharField(
                        choices=[("default", "Default"), ("background", "Background")],
                        max_length=20,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=200)),
            ],
        ),
        migrations.CreateModel(
            name="Provider",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("base_url", models.CharField(max_length=500, verbose_name="address")),
                ("encrypted_key", models.TextField(blank=True, editable=False)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="LanguageModel",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("name", models.CharField(max_length=200, unique=True)),
                ("remote_name", models.CharField(max_length=200)),
                (
                    "context",
                    models.PositiveIntegerField(
                        default=8192,
                        validators=[
                            django.core.validators.MinValueValidator(1024),
                            django.core.validators.MaxValueValidator(100000000),
                        ],
                    ),
                ),
                ("tools", models.BooleanField(default=True)),
                ("revise", models.BooleanField(default=True)),
                ("tokenizer", models.CharField(blank=True, max_length=500)),
                (
                    "provider",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="language_models",
                        to="providers.provider",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
    ]
