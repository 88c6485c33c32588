import psycopg
import pytest
import redis

from tests.support.services import RedisServer


def test_postgres_admits_only_its_password(postgres):
    with psycopg.connect(postgres.url()) as connection:
        assert connection.execute("SELECT upper('é'), current_setting('listen_addresses')").fetchone() == (
            "É",
            "127.0.0.1",
        )
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(postgres.url(), password="another")


def test_redis_admits_only_its_password_and_keeps_keys_when_killed(tmp_path):
    server = RedisServer(tmp_path).start()
    try:
        with pytest.raises(redis.AuthenticationError):
            redis.Redis("127.0.0.1", server.recipe.port, retry=None).ping()
        server.client().set("kept", "yes")
        server.kill()
        assert server.start().client().get("kept") == b"yes"
        server.wipe()
        assert server.client().get("kept") is None
    finally:
        server.stop()


def test_minio_gives_empty_buckets(minio):
    assert minio.client().list_objects_v2(Bucket=minio.create_bucket())["KeyCount"] == 0
