import pytest

from greppa.accounts.actors import Actor
from tests.support.model import ScriptedModel


@pytest.fixture
def me(owner):
    return Actor(owner)


@pytest.fixture
def remote(settings):
    """A scripted embedding server that this process's settings point to."""
    with ScriptedModel() as server:
        settings.GREPPA_EMBED_BASE_URL = server.url
        settings.GREPPA_EMBED_MODEL = "remote"
        yield server
