"""What only a store at the far end of a network does, through a proxy in front of MinIO."""

import time
from itertools import cycle
from zipfile import ZipFile

import pytest
from botocore.config import Config
from django.core.management import call_command
from django.core.management.base import SystemCheckError

from greppa.backups import objects
from greppa.base import errors
from memory.checkpoint import Checkpoint, S3Backend, Unavailable, probe
from memory.scopes import originals
from memory.storages import BucketStorage
from memory.storages.checks import check_object_store
from tests.support.store_proxy import R2, Reply, StoreProxy, refusal
from tests.support.stores import bucket_storage

from .changes import KEY, LARGE, append, content, put


@pytest.fixture
def proxy(minio):
    with StoreProxy(minio.endpoint) as proxy:
        yield proxy


@pytest.fixture
def backend(minio, proxy):
    return bucket_storage(minio, endpoint=proxy.endpoint, client_config=Config(read_timeout=1))


def first_time(applies, fault):
    remaining = [fault]

    def rule(request, forward):
        return remaining.pop()(forward) if remaining and applies(request) else forward()

    rule.remaining = remaining
    return rule


def hang_up_after(forward):
    forward()


def answer_late(forward):
    time.sleep(1.2)
    return forward()


SWAP_FAULTS = {
    "lost reply": hang_up_after,
    "500 after writing": lambda forward: forward() and refusal(500, "InternalError"),
    "502 from a gateway": lambda forward: Reply(502, {}, b"<html>Bad Gateway</html>"),
    "409 of S3": lambda forward: refusal(409, "ConditionalRequestConflict"),
    "timeout": answer_late,
}


@pytest.mark.parametrize("fault", SWAP_FAULTS)
def test_a_write_happens_once_whatever_befalls_its_swap(node, proxy, fault):
    checkpoint = node()
    checkpoint.write(KEY, put(LARGE))
    proxy.rule = first_time(lambda request: request.is_swap, SWAP_FAULTS[fault])
    assert checkpoint.write(KEY, append(b"!")).version == 2
    assert not proxy.rule.remaining
    assert content(node()) == LARGE + b"!"


def test_a_download_that_breaks_off_starts_again(node, proxy):
    node().write(KEY, put(LARGE))

    def cut(forward):
        reply = forward()
        return Reply(reply.status, reply.headers, reply.body[:500_000])

    proxy.rule = first_time(lambda request: request.path.endswith(".base"), cut)
    assert content(node()) == LARGE
    assert not proxy.rule.remaining


def every_other_request_is_dropped():
    dropped = cycle([True, False])
    return lambda request, forward: None if next(dropped) else forward()


@pytest.mark.django_db
def test_an_uploaded_file_outlasts_a_dropped_connection(backend, proxy, monkeypatch):
    monkeypatch.setattr(originals, "object_store", lambda: backend)
    proxy.rule = every_other_request_is_dropped()
    originals.store("originals/a", LARGE)
    assert originals.read("originals/a") == b"".join(originals.chunks("originals/a")) == LARGE

    proxy.rule = lambda request, forward: None
    with pytest.raises(errors.Unavailable, match="out of reach"):
        originals.read("originals/a")


def test_a_backup_and_its_restoring_outlast_dropped_connections(node, backend, minio, proxy, tmp_path):
    node().write(KEY, put(LARGE))
    other = bucket_storage(minio, endpoint=proxy.endpoint)
    proxy.rule = every_other_request_is_dropped()
    with ZipFile(tmp_path / "backup.zip", "w") as archive:
        objects.save(backend, archive, found=objects.names(backend), scope_keys={str(KEY)})
    with ZipFile(tmp_path / "backup.zip") as archive:
        objects.restore(other, archive)
    assert content(node(other, cache_dir=tmp_path / "empty")) == LARGE


def test_r2_s_limit_of_one_write_a_second_is_waited_out(node, proxy):
    proxy.rule = R2()
    first, second = node(), node()
    first.write(KEY, put(LARGE))
    second.write(KEY, append(b"!"))
    assert content(first) == LARGE + b"!"
    assert proxy.rule.throttled <= 1  # one pause was long enough


def test_the_probe_accepts_r2(backend, proxy):
    proxy.rule = R2()
    probe(backend)
    assert proxy.rule.throttled


@pytest.mark.parametrize(
    ("wrong", "cause"), [("bucket", "NoSuchBucket"), ("secret", "SignatureDoesNotMatch")]
)
def test_wrong_settings_fail_at_once_and_never_look_like_a_missing_key(minio, proxy, tmp_path, wrong, cause):
    backend = S3Backend(
        "no-such-bucket" if wrong == "bucket" else minio.create_bucket(),
        endpoint_url=proxy.endpoint,
        aws_access_key_id=minio.access_key,
        aws_secret_access_key="wrong" if wrong == "secret" else minio.secret_key,
        region_name=minio.region,
    )
    with Checkpoint(backend, cache_dir=tmp_path) as checkpoint, pytest.raises(Unavailable, match=cause):
        content(checkpoint)
    assert len(proxy.requests) == 1


@pytest.fixture
def default_storage_behind_proxy(settings, minio, proxy):
    options = {
        "bucket_name": minio.create_bucket(),
        "endpoint_url": proxy.endpoint,
        "access_key": minio.access_key,
        "secret_key": minio.secret_key,
    }
    default = {"BACKEND": "memory.storages.BucketStorage", "OPTIONS": options}
    settings.STORAGES = settings.STORAGES | {"default": default}
    return bucket_storage(minio, options["bucket_name"])


@pytest.mark.parametrize("header", ["If-Match", "If-None-Match"])
def test_check_deploy_refuses_a_store_that_ignores_a_condition(default_storage_behind_proxy, proxy, header):
    store = default_storage_behind_proxy
    assert check_object_store() == []

    def ignore(request, forward):
        if request.method != "PUT" or header.lower() not in request.headers:
            return forward()
        bucket, name = request.path.lstrip("/").split("/", 1)
        return Reply(
            200, {"etag": store.client.put_object(Bucket=bucket, Key=name, Body=request.body)["ETag"]}, b""
        )

    proxy.rule = ignore
    with pytest.raises(SystemCheckError, match=f"memory.E002.*ignores {header}"):
        call_command("check", "--deploy", "--tag", "storage")
    assert store.scan("") == []


def test_the_check_fails_when_it_cannot_tell(default_storage_behind_proxy, proxy, settings):
    proxy.rule = lambda request, forward: refusal(503, "ServiceUnavailable")
    assert [error.id for error in check_object_store()] == ["memory.E003"]
    settings.STORAGES = settings.STORAGES | {
        "default": {"BACKEND": "django.core.files.storage.InMemoryStorage"}
    }
    assert [error.id for error in check_object_store()] == ["memory.E001"]


@pytest.mark.parametrize("ending", ["", "/"])
def test_an_address_that_ends_in_the_bucket_lists_what_was_stored_through_it(minio, ending):
    bucket = minio.create_bucket()
    address = f"{minio.endpoint}/{bucket}{ending}"
    plain = S3Backend(
        bucket,
        endpoint_url=address,
        aws_access_key_id=minio.access_key,
        aws_secret_access_key=minio.secret_key,
        region_name=minio.region,
    )
    plain.swap("scopes/earlier", b"kept", expected=None)
    with pytest.raises(Unavailable, match="its address ends in a path"):
        probe(plain)

    store = bucket_storage(minio, bucket, address)
    probe(store)
    assert [item.name for item in store.scan("")] == ["scopes/earlier"]
    assert store.fetch("scopes/earlier").data == store.open("scopes/earlier").read() == b"kept"


@pytest.mark.parametrize(
    ("address", "region"),
    [
        ("https://account.r2.cloudflarestorage.com", "auto"),
        ("https://account.eu.r2.cloudflarestorage.com/greppa", "auto"),
        ("https://s3.example.org", "eu-north-1"),
    ],
)
def test_r2_inherits_no_region_of_amazon(monkeypatch, address, region):
    """Making a client sends no request."""
    for name, value in {
        "DEFAULT_REGION": "eu-north-1",
        "ACCESS_KEY_ID": "a",
        "SECRET_ACCESS_KEY": "b",
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    store = BucketStorage(bucket_name="greppa", endpoint_url=address)
    clients = [store.client, store.connection.meta.client, S3Backend("greppa", endpoint_url=address).client]
    assert {client.meta.region_name for client in clients} == {region}
