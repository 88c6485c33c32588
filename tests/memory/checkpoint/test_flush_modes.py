import pytest

from memory.checkpoint import Deleted, Key, Missing, ReplayFailed, Unavailable
from tests.support.processes import wait_until

from .changes import KEY, LARGE, append, content, fail, lose_reply, put


def test_deferred_writes_are_seen_here_at_once_and_elsewhere_after_one_publish(node):
    here, elsewhere = node(flush_mode="manual"), node()
    for letter in (b"a", b"b"):
        assert not here.write(KEY, append(letter)).published
    assert content(here) == content(here, version=0) == b"ab"
    with pytest.raises(Missing):
        content(elsewhere)

    here.flush()
    assert content(here) == content(elsewhere) == b"ab"
    assert (here.gauges().publishes, here.gauges().dirty) == (1, 0)


def test_deferred_writes_are_never_evicted_and_close_publishes_them(node, clock):
    checkpoint = node(flush_mode="manual", max_open=1, max_bytes=1)
    for name in "ab":
        checkpoint.write(Key(name), put(name.encode()))
    clock.ahead += 10_000
    checkpoint.maintain()
    gauges = checkpoint.gauges()
    assert (gauges.dirty, gauges.overage_open, gauges.overage_bytes, gauges.publishes) == (2, 1, 1, 0)

    checkpoint.close()
    assert [content(node(), Key(name)) for name in "ab"] == [b"a", b"b"]


def test_an_interval_publishes_by_itself_once_it_has_passed(node, clock):
    checkpoint = node(flush_mode="interval", flush_seconds=600)
    checkpoint.write(KEY, append(b"a"))
    clock.ahead += 400
    checkpoint.write(KEY, append(b"b"))
    checkpoint.maintain()
    assert checkpoint.gauges().publishes == 0
    clock.ahead += 200
    wait_until(lambda: checkpoint.gauges().dirty == 0)
    assert (content(node()), checkpoint.stat(KEY).version) == (b"ab", 1)


def test_every_deferred_write_is_replayed_on_the_winner(node, watched):
    here, winner = node(watched, flush_mode="manual"), node()
    winner.write(KEY, put(LARGE))
    here.write(KEY, append(b"a"))
    here.write(KEY, append(b"b"))
    winner.write(KEY, append(b"1"))
    assert content(here) == LARGE + b"1ab"

    watched.before("swap", lambda: winner.write(KEY, append(b"2")))
    here.flush(KEY)
    assert content(winner) == LARGE + b"12ab"


def test_a_failed_flush_keeps_its_writes_and_spares_other_keys(node, watched):
    checkpoint = node(watched, flush_mode="manual", attempts=1)
    for name in "ab":
        checkpoint.write(Key(name), append(b"kept"))
    watched.once("swap", fail)
    with pytest.raises(Unavailable, match=r"^a: "):
        checkpoint.close()
    assert content(node(), Key("b")) == b"kept"
    checkpoint.close()
    assert content(node(), Key("a")) == b"kept"


def test_a_flush_that_only_seemed_to_fail_is_not_repeated(node, watched):
    checkpoint = node(watched, flush_mode="manual", attempts=1)
    checkpoint.write(KEY, append(b"a"))
    watched.once("swap", lose_reply)
    with pytest.raises(Unavailable):
        checkpoint.flush()
    checkpoint.write(KEY, append(b"b"))
    checkpoint.flush()
    assert content(node()) == b"ab"


def test_a_write_that_fails_on_replay_is_reported_and_blocks_no_other(node):
    here = node(flush_mode="manual")

    def only_first(path, existed):
        append(b"a")(path, existed)
        if existed:
            raise LookupError

    here.write(KEY, only_first)
    here.write(KEY, append(b"b"))
    node().write(KEY, put(b"W"))
    with pytest.raises(ReplayFailed) as raised:
        here.flush()
    assert isinstance(raised.value.__cause__.exceptions[0], LookupError)
    assert content(node()) == b"Wb"
    here.flush()


def test_deferred_writes_to_a_deleted_key_are_dropped(node):
    here = node(flush_mode="manual")
    here.write(KEY, put(b"late"))
    node().delete(KEY)
    with pytest.raises(Deleted):
        here.flush()
    assert (here.gauges().dirty, here.gauges().bytes) == (0, 0)
