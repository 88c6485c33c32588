import os
from datetime import timedelta

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from chat.models import Conversation, Message
from greppa.base import metrics, redis
from greppa.processes import presence
from tests.support.processes import wait_until

pytestmark = pytest.mark.django_db


@pytest.fixture
def scrape(client, settings):
    settings.GREPPA_METRICS_TOKEN = "token"

    def scrape():
        text = client.get("/metrics", headers={"Authorization": "Bearer token"}).content.decode()
        samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
        return {" ".join([sample.name, *sample.labels.values()]): sample.value for sample in samples}

    return scrape


def test_metrics_need_the_token_and_do_not_exist_without_one(client, settings):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.GREPPA_METRICS_TOKEN = "token"
    assert client.get("/metrics").status_code == 401
    assert client.get("/metrics", headers={"Authorization": "Bearer töken"}).status_code == 401


def test_counters_and_timings(scrape):
    assert scrape()["greppa_model_retries_total"] == 0
    metrics.count("model_retries", 2)
    for seconds in (0.07, 0.8, 100):
        metrics.observe("first_token", seconds)
    found = scrape()
    assert found["greppa_model_retries_total"] == 2
    assert [found[f"greppa_first_token_seconds_bucket {le}"] for le in ("0.05", "0.1", "1.0", "+Inf")] == [
        0,
        1,
        2,
        3,
    ]
    assert found["greppa_first_token_seconds_sum"] == pytest.approx(100.87)


def test_gauges_last_as_long_as_their_process(scrape):
    name = f"greppa_cache_bytes {metrics.process_name(os.getpid())}"
    metrics.gauges(cache_bytes=512)
    with presence.present("memory"):
        wait_until(lambda: presence.alive(redis.client(), "memory"))
        assert (scrape()[name], scrape()["greppa_processes memory"]) == (512, 1)
    assert name not in scrape()


def test_queue_age_is_that_of_the_oldest_waiting_answer(scrape, owner):
    conversation = Conversation.objects.create(user=owner)
    for status, minutes in (("queued", 1), ("queued", 10), ("running", 60)):
        created_at = timezone.now() - timedelta(minutes=minutes)
        Message.objects.create(
            conversation=conversation,
            user=owner,
            role="assistant",
            status=status,
            is_open=True,
            created_at=created_at,
        )
    found = scrape()
    assert found["greppa_queue_length generation"] == 2
    assert 600 <= found["greppa_queue_age_seconds generation"] < 3600
    assert found["greppa_queue_age_seconds memory"] == 0
