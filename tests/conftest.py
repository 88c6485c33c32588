"""A test run has its own home, Postgres and Redis, and never sees a developer's installation.

Under pytest-xdist every worker loads this file, and so has its own.
"""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

import django
import pytest
from django.conf import settings
from django.contrib import admin
from django.db.models.signals import post_migrate

from greppa.processes.tuning import collect_less_often
from tests.support.installation import Installation
from tests.support.services import MinioServer, PostgresServer, RedisServer
from tests.support.up import Up

FOLDER = Path(tempfile.mkdtemp(prefix="greppa-tests-"))
atexit.register(shutil.rmtree, FOLDER, ignore_errors=True)
POSTGRES = PostgresServer(FOLDER)
atexit.register(POSTGRES.stop)
REDIS = RedisServer(FOLDER)
atexit.register(REDIS.stop)
POSTGRES.start().create_database("greppa")
REDIS.start()

for name in [name for name in os.environ if name.startswith("GREPPA_") and name != "GREPPA_DOWNLOADS"]:
    del os.environ[name]
os.environ.update(
    GREPPA_HOME=str(FOLDER / "home"),
    GREPPA_ENV_FILE=os.devnull,
    GREPPA_LOG_ERROR_TEXT="true",
    DATABASE_URL=POSTGRES.url(),
    REDIS_URL=REDIS.url(),
    DJANGO_SETTINGS_MODULE="greppa.settings",
)
collect_less_often()
django.setup()
admin.autodiscover()
# Otherwise each test client lists every static file, and each test ends by creating every permission.
settings.MIDDLEWARE.remove("servestatic.middleware.ServeStaticMiddleware")
post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")

# These go first, so that no worker is left alone with one at the end.
LONGEST = ("backups/", "browser/", "faults/", "local/", "memory/faults/", "releases/", "test_deployment")

pytest_plugins = ["tests.support.accounts", "tests.support.model", "tests.support.live"]


@pytest.fixture(scope="session")
def postgres():
    """The run's Postgres. A test that stops one starts its own."""
    return POSTGRES


@pytest.fixture(scope="session")
def minio():
    server = MinioServer(FOLDER).start()
    yield server
    server.kill()


@pytest.fixture(autouse=True)
def _empty_redis():
    REDIS.flush()


def pytest_xdist_setupnodes():
    """Given this, a worker would read the settings before this file, and share this process's services."""
    del os.environ["DJANGO_SETTINGS_MODULE"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """With `--dist=loadgroup`, tests that share an installation go to one worker, which starts it once."""
    for item in items:
        shared = item.nodeid.startswith(("tests/browser/", "tests/faults/", "tests/memory/cluster/"))
        if shared and item.path.stem != "test_main_job":
            group = item.path.parent.name
        else:
            group = "live" if "live" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))
    items.sort(key=lambda item: not item.nodeid.removeprefix("tests/").startswith(LONGEST))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """A failure shows the logs of the installations that its test was given. CI needs its browser."""
    report = yield
    if report.skipped and os.environ.get("CI") and "/browser/" in item.nodeid:
        report.outcome, report.longrepr = "failed", f"CI does not skip browser tests: {report.longrepr}"
    if report.failed:
        for value in getattr(item, "funcargs", {}).values():
            if isinstance(value, Installation | Up) and report.when != "teardown":
                report.sections.append(("Process logs", value.logs()))
    return report
