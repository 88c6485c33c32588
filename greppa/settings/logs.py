"""Logs go to standard error, and carry ids but no content."""

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {"message_id": {"()": "greppa.base.logs.MessageIdFilter"}},
    "formatters": {"line": {"format": "%(asctime)s %(levelname)s %(name)s [%(message_id)s] %(message)s"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "filters": ["message_id"], "formatter": "line"}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {name: {"level": "INFO"} for name in ("greppa", "memory", "chat")},
}
