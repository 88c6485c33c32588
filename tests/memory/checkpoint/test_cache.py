import errno
import shutil
import subprocess
import sys

import pytest

from memory.checkpoint import CheckpointError, Key, Unavailable
from tests.support.processes import wait_until
from tests.support.stores import files_holding

from .changes import KEY, LARGE, append, content, put

KEYS = [Key(f"k{number}") for number in range(4)]


def bytes_in(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("budget", [{"max_open": 2}, {"max_bytes": 250}], ids=["files", "bytes"])
def test_the_least_recently_used_key_is_evicted(node, watched, tmp_path, budget):
    checkpoint = node(watched, **budget)
    for key in KEYS[:2]:
        checkpoint.write(key, put(bytes(100)))
    content(checkpoint, KEYS[0])
    checkpoint.write(KEYS[2], put(bytes(100)))
    assert checkpoint.gauges().open == 2
    assert checkpoint.gauges().bytes == bytes_in(tmp_path / "cache") == 200

    watched.calls.clear()
    for key in (KEYS[0], KEYS[2], KEYS[1]):
        assert content(checkpoint, key, version=1) == bytes(100)
    assert watched.calls == [("fetch", "k1")]


def test_pinned_files_stay_and_the_overage_is_reported(node, clock):
    checkpoint = node(max_open=1, max_bytes=150)
    for key in KEYS[:2]:
        checkpoint.write(key, put(bytes(100)))
    with checkpoint.read(KEYS[0]) as first, checkpoint.read(KEYS[1]) as second:
        clock.ahead += 10_000
        checkpoint.maintain()
        assert first.path.exists() and second.path.exists()
        assert (checkpoint.gauges().overage_open, checkpoint.gauges().overage_bytes) == (1, 50)
    assert (checkpoint.gauges().overage_open, checkpoint.gauges().overage_bytes) == (0, 0)


def test_idle_keys_are_evicted_between_start_and_stop(node, clock):
    checkpoint = node(idle_seconds=1000, flush_seconds=0.01)
    checkpoint.write(KEYS[0], put(b"idle"))
    clock.ahead += 600
    checkpoint.write(KEYS[1], put(b"recent"))
    checkpoint.maintain()  # confirms the first key, which is not a use
    clock.ahead += 600
    checkpoint.start()
    wait_until(lambda: checkpoint.gauges().open == 1)
    checkpoint.stop()
    clock.ahead += 600
    assert checkpoint.gauges().bytes == len(b"recent")


def test_close_removes_only_its_own_files(node, tmp_path):
    leaving, staying = node(), node()
    leaving.write(KEYS[0], put(b"leaving"))
    staying.write(KEYS[1], put(b"staying"))
    leaving.close()
    leaving.close()
    assert not files_holding(tmp_path / "cache", b"leaving")
    assert files_holding(tmp_path / "cache", b"staying")
    with pytest.raises(CheckpointError, match="closed"):
        content(leaving)


HOLDER = """
import sys
from memory.checkpoint import Checkpoint, DiskBackend, Key
assert not {"django", "apsw", "sqlite3"} & sys.modules.keys()
def hang(path, existed):
    path.write_text("half-written")
    print(flush=True)
    sys.stdin.read()
Checkpoint(DiskBackend(sys.argv[1]), cache_dir=sys.argv[1]).write(Key("a"), hang)
"""


@pytest.mark.parametrize("backend", ["disk"], indirect=True)
def test_a_dead_process_s_files_are_removed_and_a_live_one_s_are_not(node, tmp_path):
    cache = tmp_path / "cache"
    with subprocess.Popen(
        [sys.executable, "-c", HOLDER, cache], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        survivor = node()
        assert files_holding(cache, b"half-written")
        holder.kill()
    survivor.maintain()
    assert not files_holding(cache, b"half-written")


def test_the_cache_folder_may_be_emptied_at_any_time(node, tmp_path):
    checkpoint = node()
    checkpoint.write(KEY, put(LARGE))
    checkpoint.write(KEY, append(b"1"))
    shutil.rmtree(tmp_path / "cache")
    assert content(checkpoint, version=2) == LARGE + b"1"
    shutil.rmtree(tmp_path / "cache")
    checkpoint.write(KEY, append(b"2"))
    assert content(node()) == LARGE + b"12"
    assert checkpoint.gauges().bytes == bytes_in(tmp_path / "cache") - len(LARGE) - 2


def test_a_damaged_local_copy_is_fetched_again(node):
    writer, reader = node(), node()
    writer.write(KEY, put(LARGE))
    with reader.read(KEY) as generation:
        generation.path.write_bytes(b"damaged")
    writer.write(KEY, append(b"!"))
    assert content(reader) == LARGE + b"!"


def test_a_full_cache_disk_is_a_passing_fault(node, monkeypatch):
    checkpoint = node()
    checkpoint.write(KEY, put(LARGE))

    def full(source, target):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched, pytest.raises(Unavailable, match=f"{KEY}.*No space"):
        patched.setattr(shutil, "copyfile", full)
        checkpoint.write(KEY, append(b"!"))
    assert checkpoint.gauges().bytes == len(LARGE)
    assert checkpoint.write(KEY, append(b"!")).version == 2
