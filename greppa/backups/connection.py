"""Django, connected to a home's database whether or not `greppa up` is running there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.db import connections

from greppa.home import Home
from greppa.local import servers
from greppa.local.errors import StartError
from memory.checkpoint import CheckpointError, StoreError


@contextmanager
def connected(home: Home) -> Iterator[None]:
    """Runs the home's own Postgres, unless DATABASE_URL names one. Then the caller must own the home."""
    with servers.running(home, [servers.postgres(home)]) as started:
        os.environ.update(started.settings)
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "greppa.settings")
        django.setup()
        try:
            yield
        except (StoreError, CheckpointError) as error:
            raise StartError(f"The object store failed: {error}") from error
        finally:
            connections.close_all()
