from uuid import uuid4

import pytest

from chat.stream import log
from chat.stream.events import Cursor, error, reset, token
from chat.stream.log import Appender, LogClosed, LogLost
from greppa.base import redis


@pytest.fixture
def answer():
    return uuid4()


def logged(answer):
    return [(str(event.id), event.type) for event in log.read(answer)]


def test_events_are_broadcast_as_they_were_logged(answer):
    with redis.client().pubsub() as listener:
        listener.subscribe(log.key(answer))
        listener.get_message(timeout=5)
        Appender(answer, 1).append(token("a\nb"), token("\u2028c"))
        assert log.parse_broadcast(listener.get_message(timeout=5)["data"]) == log.read(answer)
    assert [event.data["text"] for event in log.read(answer)] == ["a\nb", "\u2028c"]


def test_repeating_an_append_is_harmless(answer):
    appender = Appender(answer, 1)
    appender.append(token("a"), token("b"))
    appender.last = Cursor(1, 0)
    appender.append(token("a"), token("b"))
    assert logged(answer) == [("1-1", "token"), ("1-2", "token")]


def test_a_newer_attempt_replaces_and_fences_the_older(answer):
    older = Appender(answer, 1)
    older.append(token("a"))
    Appender(answer, 2).append(reset("retry"))
    with pytest.raises(LogLost, match="fenced"):
        older.append(token("b"))
    assert logged(answer) == [("2-1", "reset")]


def test_an_attempt_whose_log_is_gone_stops(answer):
    appender = Appender(answer, 1)
    appender.append(token("a"))
    redis.client().delete(log.key(answer))
    with pytest.raises(LogLost, match="behind"):
        appender.append(token("b"))
    assert logged(answer) == []


def test_nothing_follows_an_ending(answer):
    Appender(answer, 1).append(token("a"), error("generation_failed", "No."))
    with pytest.raises(LogClosed) as closed:
        Appender(answer, 2).append(reset("retry"))
    assert closed.value.ending == "1-2"


def test_the_log_lives_for_the_resume_window(answer, settings):
    settings.GREPPA_RESUME_WINDOW = 1000
    Appender(answer, 1).append(token("a"))
    assert 900 < redis.client().ttl(log.key(answer)) <= 1000
