from tests.support.tasks import run_tasks


def test_a_note_is_found_by_its_meaning(api):
    accepted = api.call("POST", "/scopes/me/documents", {"text": "My cat Biscuit sleeps on the radiator."})
    assert (accepted.status_code, accepted.json()["status"]) == (202, "queued")
    api.call("POST", "/scopes/me/documents", {"text": "The boiler is serviced in March."})
    run_tasks("memory")
    assert api.call("GET", f"/scopes/me/documents/{accepted.json()['id']}").json()["status"] == "indexed"
    found = api.call("POST", "/scopes/me/search", {"query": "feline pet animal"}).json()
    assert found["hits"][0]["document_id"] == accepted.json()["id"]
    assert found["warnings"] == []
