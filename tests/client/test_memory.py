"""Facts, projects and context, through both Python clients."""

import inspect
from datetime import date

import pytest

from greppa.client import AsyncClient, Client, GreppaError, protocol


@pytest.fixture(params=[Client, AsyncClient])
def call(request, live):
    """Calls a method of one of the clients, as a person who has nothing yet."""
    key = live.person().key

    async def call(name, /, *args, **options):
        if request.param is Client:
            with Client(live.url, key) as greppa:
                return getattr(greppa, name)(*args, **options)
        async with AsyncClient(live.url, key) as greppa:
            return await getattr(greppa, name)(*args, **options)

    return call


def test_both_clients_have_the_same_methods():
    def methods(kind):
        found = inspect.getmembers(kind, inspect.isfunction)
        return {name: list(inspect.signature(method).parameters) for name, method in found if name[0] != "_"}

    assert methods(Client) == methods(AsyncClient)


async def test_facts_and_context(call, monkeypatch):
    monkeypatch.setattr(protocol, "LARGEST_PAGE", 1)
    task = await call("add_fact", "Book the vet", kind="agenda", due_at=date(2040, 5, 1))
    cat = await call("add_fact", "Biscuit sleeps on the radiator.", kind="fact", about="Biscuit")
    assert task.due_at.date() == date(2040, 5, 1)
    assert {fact.id for fact in await call("facts", done=None)} == {task.id, cat.id}
    assert (
        await call("facts", kind=["fact"])
        == await call("fact_history", cat.id)
        == [await call("fact", cat.id)]
    )
    assert (await call("edit_fact", task.id, repeat="FREQ=YEARLY")).repeat == "FREQ=YEARLY"
    assert (await call("edit_fact", task.id, due_at=None, repeat=None)).due_at is None
    with pytest.raises(TypeError, match="'pin'"):
        await call("edit_fact", task.id, pin=True)
    assert "radiator" in (await call("context", "Where does Biscuit sleep?", tokens=1000)).text
    await call("delete_fact", cat.id)
    await call("undo_fact", task.id)
    assert await call("facts") == []


async def test_a_project_and_its_chat(call, live):
    project = await call("create_project", "Garden", instructions="Use metric units.")
    project = await call("edit_project", project.id, name="Pond")
    assert await call("projects") == [await call("project", project.id)] == [project]
    note = await call("add_note", "The pond is 80 cm deep.", scope=project.id)
    assert (await call("indexed", note.id, scope=project.id)).progress == 1
    assert await call("search", "pond", scope=project.id, since=date(2020, 1, 1), document_ids=[note.id])
    assert not await call("search", "pond", scope=project.id, until=date(2020, 1, 1))
    await call("ask", "How deep is it?", project_id=project.id, instructions="Rhyme.", temperature=0.3)
    sent = live.model.streamed[-1]
    assert sent["temperature"] == 0.3
    assert "metric" in (system := sent["messages"][0]["content"]) and "Rhyme." in system
    await call("delete_project", project.id, chats=True)
    with pytest.raises(GreppaError, match="not found"):
        await call("project", project.id)
