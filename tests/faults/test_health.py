import pytest

from tests.support.installation import answers


@pytest.mark.parametrize("part", ["postgres", "redis", "worker"])
def test_health_follows_each_part_that_an_answer_needs(site, part):
    process = getattr(site, part)
    site.wait_healthy()
    assert process.stop() == 0
    assert answers(f"{site.url}/healthz") == 503
    process.start()
    site.wait_healthy()
