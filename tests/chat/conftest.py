import pytest

from tests.support.tasks import run_tasks


@pytest.fixture
def say(api, model):
    """Asks, runs the answer in this process, and returns it as the API shows it."""

    def say(message="hi", path="/chat", **fields):
        response = api.call("POST", path, {"message": message, **fields})
        assert response.status_code == 202, response.content
        run_tasks("generation")
        return api.call("GET", f"/messages/{response.json()['message_id']}").json()

    return say
