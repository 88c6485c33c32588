"""Postgres is the truth: every app's `sweeps.sweep` enqueues the work whose task or worker was lost.

Any number of processes may sweep at once.
"""

import logging
from importlib import import_module

from django.apps import apps
from django.utils.module_loading import module_has_submodule

from greppa.base.database import release_connection

logger = logging.getLogger(__name__)

# With the lease, this bounds how long a dead worker's answer stands still.
INTERVAL_SECONDS = 1


def run() -> None:
    """One pass. An app whose sweep fails doesn't keep the others from theirs."""
    for app in apps.get_app_configs():
        if app.name != "greppa" and app.module and module_has_submodule(app.module, "sweeps"):
            try:
                import_module(f"{app.name}.sweeps").sweep()
            except Exception:
                logger.exception("The sweep of %s failed", app.name)
            finally:
                release_connection()
