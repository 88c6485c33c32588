"""The Celery application. Tasks are found in each app's `tasks` module and enqueued by name."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "greppa.settings")

app = Celery("greppa")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
