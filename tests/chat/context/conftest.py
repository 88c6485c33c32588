import threading

import pytest
from django.db import connection

from chat.stream import log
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
    stop = threading.Event()

    def work():
        while not stop.wait(0.02):
            run_tasks("memory")
        connection.close()

    thread = threading.Thread(target=work)
    thread.start()
    yield
    stop.set()
    thread.join()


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
