"""One installation to break, mended before each test. Short leases keep the tests quick."""

import pytest

from tests.support.live import Live
from tests.support.model import ScriptedModel

QUICK = {"GREPPA_LEASE_SECONDS": "2", "GREPPA_STOP_SECONDS": "1", "GREPPA_RATE_LIMITS": "false"}


@pytest.fixture(scope="package")
def _site():
    with ScriptedModel() as model, Live(model, **QUICK) as site:
        site.start_all(memory=0)
        site.owner = site.person()
        [site.web], [site.worker] = site.processes["web"], site.processes["generation"]
        yield site


@pytest.fixture
def site(_site):
    _site.model.reset()
    for process in (_site.postgres, _site.redis, _site.web, _site.worker):
        process.start()
    return _site
