"""Ports for an installation's own servers, which listen on loopback only."""

import random
import socket

LOOPBACK = "127.0.0.1"
# Below the ranges that Linux and macOS give to outgoing connections, one of which could otherwise take a
# server's port while it restarts.
PRIVATE_PORTS = range(15000, 32000)

_given: set[int] = set()


def free_port() -> int:
    """A port that nothing listens on, and that this process has not handed out before."""
    while True:
        port = random.SystemRandom().choice(PRIVATE_PORTS)
        with socket.socket() as probe:
            if port not in _given and probe.connect_ex((LOOPBACK, port)) != 0:
                _given.add(port)
                return port
