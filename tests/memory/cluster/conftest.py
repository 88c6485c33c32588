"""Real processes that share a bucket and no disk."""

import random

import pytest

from memory.checkpoint import Key
from tests.support.installation import Installation
from tests.support.model import ScriptedModel
from tests.support.processes import wait_until
from tests.support.store_proxy import StoreProxy
from tests.support.stores import bucket_storage


@pytest.fixture(scope="package")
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
    """A new scope, through the API."""

    def __init__(self, client):
        self.client = client
        self.id = client.post("/scopes", json={"name": "Project"}).raise_for_status().json()["id"]
        self.path, self.key = f"/scopes/{self.id}", Key(f"scopes/{self.id}/memory.sqlite")

    def fill(self):
        """Until it is published as deltas."""
        chance = random.Random(0)
        lines = (" ".join(chance.randbytes(20).hex() for _ in range(10)) for _ in range(800))
        self.wait(self.add(files={"file": ("ballast.txt", "\n\n".join(lines).encode())}))

    def add(self, **body):
        return self.client.post(f"{self.path}/documents", **body).raise_for_status().json()["id"]

    def documents(self):
        return self.client.get(f"{self.path}/documents?limit=200").raise_for_status().json()["items"]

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
