"""Erasure, and the loss of a node, on real processes that share a bucket and no disk."""

import random
import shutil
import threading

import psycopg
import pytest

from memory.checkpoint import Checkpoint, Deleted, Key
from tests.support.installation import Installation
from tests.support.model import ScriptedModel
from tests.support.processes import wait_until
from tests.support.store_proxy import StoreProxy
from tests.support.stores import bucket_storage, files_holding, stored_objects


@pytest.fixture(scope="module")
def site(minio):
    store = bucket_storage(minio)
    with ScriptedModel() as model, StoreProxy(minio.endpoint) as proxy:
        environment = minio.environment(store.bucket_name) | model.env
        environment |= {
            "GREPPA_S3_ENDPOINT": proxy.endpoint,
            "GREPPA_EMBED_BASE_URL": model.url,
            "GREPPA_EMBED_MODEL": "scripted",
            "GREPPA_GRACE_SECONDS": "1",
            "GREPPA_LEASE_SECONDS": "2",
            "GREPPA_RATE_LIMITS": "false",
        }
        with Installation(env=environment) as site:
            site.start_all(own_homes=True, generation=0)
            site.store, site.proxy, site.key = store, proxy, site.add_user("ana")
            yield site


class Memory:
    """A new scope, through the API, filled until it is published as deltas."""

    def __init__(self, client):
        self.client = client
        self.id = client.post("/scopes", json={"name": "Project"}).raise_for_status().json()["id"]
        self.path, self.key = f"/scopes/{self.id}", Key(f"scopes/{self.id}/memory.sqlite")
        chance = random.Random(0)
        lines = (" ".join(chance.randbytes(20).hex() for _ in range(10)) for _ in range(2000))
        self.wait(self.add(files={"file": ("ballast.txt", "\n\n".join(lines).encode())}))

    def add(self, **body):
        return self.client.post(f"{self.path}/documents", **body).raise_for_status().json()["id"]

    def status(self, document):
        return self.client.get(f"{self.path}/documents/{document}").json()["status"]

    def wait(self, *documents):
        wait_until(
            lambda: all(self.status(each) == "indexed" for each in documents), "indexing", interval=0.1
        )

    def found(self, word):
        hits = self.client.post(f"{self.path}/search", json={"query": word, "limit": 100}).json()["hits"]
        return {hit["document_id"] for hit in hits if word in hit["text"]}

    def export(self):
        return self.client.get(f"{self.path}/export").raise_for_status().content


@pytest.fixture
def memory(site):
    with site.client(site.key) as client:
        yield Memory(client)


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


def test_nothing_accepted_is_lost_with_a_node_and_its_disk(site, memory):
    documents = [memory.add(json={"text": "An early lighthouse."})]
    memory.wait(*documents)
    publishing, gone = threading.Event(), threading.Event()

    def swallow_the_swap(request, forward):
        if not (request.is_swap and memory.id in request.path):
            return forward()
        publishing.set()
        gone.wait(60)
        return None

    site.proxy.rule = swallow_the_swap
    documents += [memory.add(json={"text": f"Late lighthouse {number}."}) for number in range(5)]
    assert publishing.wait(60)
    assert {memory.status(document) for document in documents[1:]} == {"queued"}
    node = site.processes["memory"][-1]
    node.kill()
    shutil.rmtree(node.home)
    site.proxy.rule = None
    gone.set()

    site.start("memory", own_home=True)
    memory.wait(*documents)
    assert memory.found("lighthouse") == set(documents)
