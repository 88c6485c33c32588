import pytest

from tests.support.installation import Installation, answers
from tests.support.processes import wait_until


@pytest.fixture(scope="module")
def site():
    with Installation() as site:
        yield site.start_all()


def health(site):
    return answers(f"{site.url}/healthz")


@pytest.mark.parametrize("part", ["postgres", "redis", "generation"])
def test_health_follows_each_part_that_an_answer_needs(site, part):
    process = site.processes[part][0] if part == "generation" else getattr(site, part)
    site.wait_healthy()
    assert process.stop() == 0
    assert health(site) == 503
    process.start()
    wait_until(lambda: health(site) == 200)


def test_every_process_stops_cleanly_on_sigterm(site):
    assert {role: processes[0].stop() for role, processes in site.processes.items()} == {
        "web": 0,
        "generation": 0,
        "memory": 0,
        "sweep": 0,
    }
