import psycopg
import pytest

from memory.checkpoint import Checkpoint, Deleted
from tests.support.processes import wait_until
from tests.support.stores import files_holding, stored_objects


def traces(site, text):
    """Everywhere that the text still is: objects, rows of any table, and files of any node."""
    found = [name for name, data in stored_objects(site.store).items() if text.encode() in data]
    with psycopg.connect(site.postgres.url()) as db:
        for (table,) in db.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall():
            if db.execute(f"SELECT 1 FROM {table} t WHERE strpos(t::text, %s) > 0", [text]).fetchone():
                found.append(table)
        if db.execute("SELECT 1 FROM memory_change WHERE passages IS NOT NULL").fetchone():
            found.append("compressed passages in the outbox")
    return found + [
        str(path) for home in site.folder.glob("home*") for path in files_holding(home, text.encode())
    ]


def test_deleted_text_leaves_every_place_and_can_be_added_again(site, memory):
    memory.fill()
    # The ending is looked for, because a keyword index may store a word without its first letters.
    word, ending = "zanzibarquokka", "arquokka"
    bodies = [
        {"json": {"text": f"The safe opens with {word}."}},
        {"files": {"file": ("safe.txt", f"Say {word} twice.".encode())}},
    ]
    documents = {memory.add(**body) for body in bodies}
    memory.wait(*documents)
    assert memory.found(word) == documents
    places = " ".join(traces(site, ending))
    assert all(place in places for place in (".parts/", "originals/", "home-web-1", "home-memory-1"))

    for document in documents:
        assert memory.client.delete(f"{memory.path}/documents/{document}").status_code == 202
    # No request is made meanwhile, so the web process has to clean its cache unasked.
    wait_until(lambda: not traces(site, ending), "the last trace to go", timeout=60, interval=0.3)
    assert memory.found(word) == set()
    assert memory.export().startswith(b"SQLite format 3")
    assert ending.encode() not in memory.export()

    again = {memory.add(**body) for body in bodies}
    memory.wait(*again)
    assert memory.found(word) == again


def test_a_deleted_scope_leaves_only_a_tombstone_despite_a_late_writer(site, memory, tmp_path):
    memory.fill()
    memory.wait(memory.add(json={"text": "The vault opens with timbuktuwombat."}))
    assert memory.found("timbuktuwombat")

    def objects():
        return [item.name for item in site.store.scan("") if memory.id in item.name]

    def too_late(path, existed):
        memory.client.delete(memory.path).raise_for_status()
        wait_until(lambda: objects() == [str(memory.key)], "the scope's objects to go", interval=0.1)
        with path.open("ab") as file:
            file.write(b"timbuktuwombat")

    with Checkpoint(site.store, cache_dir=tmp_path) as late, pytest.raises(Deleted):
        late.write(memory.key, too_late)
    assert objects() == [str(memory.key)]
    assert memory.client.post(f"{memory.path}/documents", json={"text": "again"}).status_code == 404
    wait_until(lambda: not traces(site, "tuwombat"), "the last trace to go", interval=0.3)
