"""What a person does over HTTP, for tests that are about where Greppa runs rather than what it does."""

from tests.support.processes import wait_until

NOTE = "My cat Biscuit sleeps on the radiator."


def indexed(client, scope="me", **request):
    """Add a document, wait until searches see it, and return its id."""
    response = client.post(f"/scopes/{scope}/documents", **request)
    assert response.status_code == 202, response.text
    path = f"/scopes/{scope}/documents/{response.json()['id']}"
    wait_until(lambda: client.get(path).json()["status"] != "queued", "the document", interval=0.2)
    assert client.get(path).json()["status"] == "indexed"
    return response.json()["id"]


def found(client, query, scope="me"):
    """The texts of the hits, without past conversations, which are indexed at a time of their own."""
    hits = client.post(f"/scopes/{scope}/search", json={"query": query}).json()["hits"]
    return [hit["text"] for hit in hits if hit["kind"] not in ("exchange", "episode")]


def answered(client, question):
    """Ask, read the stream to its end, and return the stored answer."""
    response = client.post("/chat", json={"message": question})
    assert response.status_code == 202, response.text
    path = f"/messages/{response.json()['message_id']}"
    assert "event: done" in client.get(f"{path}/stream").text
    return client.get(path).json()


def remember_and_recall(client):
    """The main job. Returns the answer."""
    indexed(client, json={"text": NOTE})
    answer = answered(client, "Where does my cat sleep?")
    assert answer["status"] == "done", answer
    assert [source["text"] for source in answer["sources"]] == [NOTE], answer
    return answer
