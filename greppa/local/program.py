"""How to run one long-lived process, said once for whoever runs it."""

import signal
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

# How long a program may take to stop before it is killed. Nothing is lost then: unfinished work is in
# Postgres, and the next start takes it up.
STOP_SECONDS = 12


@dataclass(frozen=True)
class Program:
    name: str
    command: list[str]
    # The working folder is entered before `user` takes over, so its parents may be closed to that user.
    folder: Path
    environment: Mapping[str, str] = field(default_factory=dict)
    user: str | None = None
    stop_signal: signal.Signals = signal.SIGTERM
