import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from memory.checkpoint import CheckpointError, Conflict, Key, Missing, Unavailable

from .changes import KEY, LARGE, append, content, fail, lose_reply, parts, patch, put


def test_a_write_is_seen_by_the_next_read_anywhere(node):
    writer, reader = node(), node()
    with pytest.raises(Missing, match=str(KEY)):
        content(reader)

    def change(path, existed):
        append(b"x")(path, existed)
        return existed

    for version in (1, 2):
        written = writer.write(KEY, change)
        assert (written.version, written.value, written.published) == (version, version > 1, True)
        assert content(reader) == b"x" * version


def test_a_known_version_needs_no_request_and_any_other_read_one(node, watched):
    writer, reader = node(), node(watched)
    version = writer.write(KEY, put(LARGE)).version
    content(reader)
    watched.calls.clear()

    assert content(reader, version=version) == LARGE
    assert watched.calls == []
    assert content(reader) == LARGE
    assert watched.calls == [("fetch", str(KEY))]
    assert content(reader, version=writer.write(KEY, append(b"!")).version) == LARGE + b"!"


@pytest.mark.parametrize("data", [b"small", LARGE], ids=["small", "large"])
def test_a_held_generation_never_changes(node, data):
    here, elsewhere = node(), node()
    here.write(KEY, put(data))
    with here.read(KEY) as held:
        for writer in (here, here, elsewhere, here):
            writer.write(KEY, patch(0, b"%d" % writer.stat(KEY).version))
            assert content(here) != data
        here.delete(KEY)
        assert held.path.read_bytes() == data
    assert not held.path.exists()


def test_reads_go_on_during_an_upload(node, watched):
    checkpoint = node(watched)
    checkpoint.write(KEY, put(LARGE))
    seen = []
    with ThreadPoolExecutor(1) as pool:
        watched.before("upload", lambda: seen.append(pool.submit(content, checkpoint).result(30)))
        checkpoint.write(KEY, append(b"!"))
    assert seen == [LARGE]


def test_a_failed_callback_leaves_no_trace(node):
    checkpoint = node()
    checkpoint.write(KEY, put(LARGE))
    checkpoint.write(KEY, append(b"1"))

    def broken(path, existed):
        patch(0, b"half")(path, existed)
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        checkpoint.write(KEY, broken)
    with pytest.raises(CheckpointError, match="removed the file"):
        checkpoint.write(KEY, lambda path, existed: path.unlink())
    checkpoint.write(KEY, append(b"2"))
    assert content(checkpoint) == content(node()) == LARGE + b"12"


@pytest.mark.parametrize("data", [b"", b"small", LARGE], ids=["empty", "small", "large"])
def test_a_write_that_changes_nothing_uploads_nothing(node, watched, data):
    checkpoint = node(watched)
    assert checkpoint.write(KEY, lambda path, existed: None).version == 0
    assert watched.count("swap") == 0
    checkpoint.write(KEY, put(data))
    watched.calls.clear()

    written = checkpoint.write(KEY, put(data))
    assert (written.version, written.published) == (1, False)
    assert watched.calls == [("fetch", str(KEY))]


@pytest.mark.parametrize("start", [None, b"small", LARGE], ids=["new", "small", "large"])
def test_the_loser_of_a_race_runs_again_on_the_winner(node, watched, backend, start):
    loser, winner = node(watched), node()
    if start:
        winner.write(KEY, put(start))
    watched.before("swap", lambda: winner.write(KEY, append(b"W")))
    loser.write(KEY, append(b"L"))

    assert content(node()) == (start or b"") + b"WL"
    assert loser.gauges().conflicts == 1
    assert len(parts(backend)) == (3 if start is LARGE else 0)


def test_a_writer_that_always_loses_gives_up(node):
    loser, winner = node(attempts=3), node()

    def overtaken(path, existed):
        append(b"L")(path, existed)
        winner.write(KEY, append(b"W"))

    with pytest.raises(Conflict, match=str(KEY)):
        loser.write(KEY, overtaken)
    assert content(loser) == b"WWW"


@pytest.mark.parametrize("overtaken", [False, True])
def test_a_lost_reply_does_not_apply_a_write_twice(node, watched, overtaken):
    checkpoint, other = node(watched), node()
    checkpoint.write(KEY, put(LARGE))
    watched.once("swap", lose_reply)
    if overtaken:
        watched.before("swap", lambda: other.write(KEY, append(b"2")))

    assert checkpoint.write(KEY, append(b"1")).version == 2
    assert content(checkpoint) == content(other) == LARGE + (b"12" if overtaken else b"1")


def test_a_lost_reply_too_long_ago_is_reported_not_repeated(node, watched):
    checkpoint, other = node(watched), node()
    watched.once("swap", lose_reply)
    watched.before("swap", lambda: [other.write(KEY, append(b"-")) for _ in range(32)])

    with pytest.raises(Unavailable, match="no longer known"):
        checkpoint.write(KEY, append(b"1"))
    assert content(other).count(b"1") == 1


def test_passing_faults_are_retried_a_bounded_number_of_times(node, watched):
    checkpoint = node(watched, attempts=2)
    for method in ("fetch", "upload", "swap"):
        watched.once(method, fail)
    checkpoint.write(KEY, put(LARGE))

    watched.once("upload", fail)
    watched.once("upload", fail)
    with pytest.raises(Unavailable, match=f"{KEY}.*the store is down"):
        checkpoint.write(KEY, append(b"!"))
    assert content(checkpoint) == LARGE


def test_threads_of_several_nodes_lose_nothing_and_see_whole_files(node):
    nodes = [node(attempts=100), node(attempts=100)]
    nodes[0].write(KEY, put(LARGE))
    done = threading.Event()

    def write(number):
        for _ in range(8):
            version = nodes[number % 2].write(KEY, append(b"%d" % number)).version
            assert len(content(nodes[1 - number % 2])) >= len(LARGE) + version - 1

    def read(checkpoint):
        while not done.wait(0.002):
            with checkpoint.read(KEY, version=1) as generation:
                data = generation.path.read_bytes()
            assert data.startswith(LARGE) and len(data) == len(LARGE) + generation.version - 1

    with ThreadPoolExecutor(6) as pool:
        readers = [pool.submit(read, checkpoint) for checkpoint in nodes]
        try:
            list(pool.map(write, range(4)))
        finally:
            done.set()
        for reader in readers:
            reader.result()
    assert bytes(sorted(content(node())[len(LARGE) :])) == b"0" * 8 + b"1" * 8 + b"2" * 8 + b"3" * 8


def test_stat_and_list_stay_below_the_base_path(node, backend):
    checkpoint = node(base_path="site/a")
    node(base_path="site/ab").write(KEY, put(b"another's"))
    backend.swap("site/a/scopes/foreign.txt", b"not Checkpoint's", expected=None)
    for name, data in [("scopes/1", LARGE), ("scopes/2", b"two"), ("scopes/3", b""), ("scopes2", b"")]:
        checkpoint.write(Key(name), put(data))
    checkpoint.write(Key("scopes/1"), append(b"!"))
    checkpoint.delete(Key("scopes/3"))

    listed = [(str(stat.key), stat.version, stat.size, stat.deltas) for stat in checkpoint.list("scopes")]
    assert listed == [("scopes/1", 2, len(LARGE) + 1, 1), ("scopes/2", 1, 3, 0)]
    assert len(checkpoint.list()) == 3
    with pytest.raises(Missing):
        checkpoint.stat(KEY)
