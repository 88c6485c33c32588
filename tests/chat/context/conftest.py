import pytest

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
