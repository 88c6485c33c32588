import pytest

from chat.stream import log
from tests.support.memory import working
from tests.support.tasks import run_tasks


@pytest.fixture
def note(api):
    """Saves and indexes a note, and returns its id."""

    def note(text, scope="me", by=api, **fields):
        response = by.call("POST", f"/scopes/{scope}/documents", {"text": text, **fields})
        assert response.status_code == 202, response.content
        run_tasks("memory")
        return response.json()["id"]

    return note


@pytest.fixture
def worker(transactional_db):
    """Memory's worker, on a thread, for answers that wait until something is stored."""
    with working():
        yield


@pytest.fixture
def fact(api, worker):
    def fact(text, kind="fact", scope="me", **fields):
        response = api.call("POST", f"/scopes/{scope}/facts", {"text": text, "kind": kind, **fields})
        assert response.status_code == 201, response.content
        return response.json()["id"]

    return fact


@pytest.fixture
def stored(api):
    return lambda scope="me": api.call("GET", f"/scopes/{scope}/facts").json()["items"]


@pytest.fixture
def cues():
    return lambda answer: [event.data["status"] for event in log.read(answer["id"]) if event.type == "cue"]


@pytest.fixture
def trace(api):
    def trace(answer):
        response = api.call("GET", f"/messages/{answer['id']}/trace")
        assert response.status_code == 200, response.content
        return response.json()

    return trace


@pytest.fixture
def shown(model):
    """All that the model read in its last streamed request."""
    return lambda: "\n".join(message["content"] for message in model.streamed[-1]["messages"])
