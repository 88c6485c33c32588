"""Memory's background work, run in the test's own process."""

from pathlib import Path

from django.conf import settings
from django.utils import timezone

from memory import jobs, recall
from memory.models import Job
from tests.support.tasks import run_tasks

SAMPLES = Path(__file__).parent.parent / "samples"


def work(*kinds):
    """Does what is due, as the sweep and a worker would, after making the jobs of `kinds` due."""
    Job.objects.filter(kind__in=kinds).update(due_at=timezone.now())
    Job.objects.update(enqueued_at=None)
    jobs.dispatch_due()
    return run_tasks("memory")


def found(actor, query, scope="me", **options):
    return [hit["text"] for hit in recall.search(actor, [scope], query, **options).hits]


def stored_objects(scope):
    """The names of a scope's objects in the local store."""
    root = settings.GREPPA_HOME / "objects"
    names = (str(path.relative_to(root)) for path in root.rglob("*") if path.is_file())
    return sorted(name for name in names if str(scope.id) in name)
