import contextlib
import time
import uuid

import pytest

from memory.checkpoint import Checkpoint, CheckpointError
from memory.storages import LocalStorage
from tests.support.stores import Watched, bucket_storage


class Clock:
    def __init__(self):
        self.ahead = 0

    def __call__(self):
        return time.time() + self.ahead


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(scope="session")
def bucket(minio):
    return bucket_storage(minio)


@pytest.fixture(params=["disk", "s3"])
def backend(request, tmp_path):
    if request.param == "disk":
        return LocalStorage(location=tmp_path / "objects")
    storage = request.getfixturevalue("bucket")  # one client for all tests: making one is slow
    storage.location = uuid.uuid4().hex
    return storage


@pytest.fixture
def watched(backend):
    return Watched(backend)


@pytest.fixture
def node(backend, tmp_path, clock):
    """Makes Checkpoints that share the store and the cache folder, as a machine's processes do."""
    made = []

    def make(store=backend, **options):
        made.append(Checkpoint(store, **{"cache_dir": tmp_path / "cache", "clock": clock} | options))
        return made[-1]

    yield make
    for checkpoint in made:
        with contextlib.suppress(CheckpointError):
            checkpoint.close()
