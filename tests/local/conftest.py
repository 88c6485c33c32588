import socket

import pytest

from greppa.local.ports import LOOPBACK


@pytest.fixture
def closed():
    """An address of ours on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind((LOOPBACK, 0))
        yield f"{LOOPBACK}:{reserved.getsockname()[1]}"


@pytest.fixture
def offline(closed):
    """An environment in which every download fails."""
    return {"HTTPS_PROXY": f"http://{closed}", "HF_ENDPOINT": f"http://{closed}", "NO_PROXY": ""}
