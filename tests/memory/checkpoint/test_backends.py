import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.base import ContentFile

from memory.checkpoint import ConditionFailed, ObjectNotFound, probe
from memory.checkpoint.retries import Retries

# MinIO hangs up without notice after it refuses a write, which can fail the next request. So these tests
# repeat a request that failed, as every caller of a backend must.
RETRIES = Retries(10)


def swap(backend, name, data, *, expected):
    return RETRIES.call(name, lambda: backend.swap(name, data, expected=expected))


def fetch(backend, name, *, unless=None):
    return RETRIES.call(name, lambda: backend.fetch(name, unless=unless))


def test_a_swap_needs_the_current_etag(backend):
    first = swap(backend, "a/b", b"one", expected=None)
    with pytest.raises(ConditionFailed):
        swap(backend, "a/b", b"again", expected=None)
    second = swap(backend, "a/b", b"two", expected=first)
    with pytest.raises(ConditionFailed):
        swap(backend, "a/b", b"late", expected=first)

    fetched = fetch(backend, "a/b", unless=first)
    assert (fetched.data, fetched.etag) == (b"two", second)
    assert fetch(backend, "a/b", unless=second) is None


def test_one_of_many_simultaneous_swaps_wins(backend):
    etag = swap(backend, "a", b"start", expected=None)
    together = threading.Barrier(8)

    def wins(number):
        together.wait()
        try:
            return bool(swap(backend, "a", b"%d" % number, expected=etag))
        except ConditionFailed:
            return False

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(wins, range(8)))
    assert results.count(True) == 1
    assert fetch(backend, "a").data == b"%d" % results.index(True)


def test_parts_are_stored_listed_and_removed(backend, tmp_path):
    (tmp_path / "source").write_bytes(b"x" * 700_000)
    backend.upload("a/b/c", tmp_path / "source")
    backend.swap("ab", b"beside", expected=None)

    assert b"".join(backend.download("a/b/c")) == b"x" * 700_000
    assert [(item.name, item.size) for item in backend.scan("a/")] == [("a/b/c", 700_000)]
    backend.remove("a/b/c")
    backend.remove("a/b/c")
    assert backend.scan("a/") == backend.scan("nowhere/") == []
    with pytest.raises(ObjectNotFound):
        list(backend.download("a/b/c"))
    with pytest.raises(ObjectNotFound):
        backend.fetch("a/b/c")


def test_it_is_also_an_ordinary_django_storage(backend):
    name = backend.save("originals/Größe 1.txt", ContentFile(b"original"))
    with backend.open(name) as file:
        assert file.read() == b"original"
    assert [item.name for item in backend.scan("")] == [name]
    backend.delete(name)
    assert not backend.exists(name)


def test_the_probe_passes_and_leaves_nothing(backend):
    probe(backend)
    assert backend.scan("") == []
