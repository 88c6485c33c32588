"""Every log line carries the id of the message being worked on, and never its content."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_message_id: ContextVar[str] = ContextVar("message_id", default="-")


@contextmanager
def about(message_id: object) -> Iterator[None]:
    token = _message_id.set(str(message_id))
    try:
        yield
    finally:
        _message_id.reset(token)


class MessageIdFilter(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        record.message_id = _message_id.get()
        return True
