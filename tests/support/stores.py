"""Object stores for tests, and ways to watch and disturb them from outside."""

import os
from contextlib import suppress
from pathlib import Path

import zstandard

from memory.checkpoint import ObjectNotFound
from memory.storages import BucketStorage


def bucket_storage(minio, bucket=None, endpoint=None, **options):
    return BucketStorage(
        bucket_name=bucket or minio.create_bucket(),
        endpoint_url=endpoint or minio.endpoint,
        access_key=minio.access_key,
        secret_key=minio.secret_key,
        region_name=minio.region,
        **options,
    )


def stored_objects(backend):
    """Every object's bytes by name, decompressed where they are compressed."""
    objects = {}
    for item in backend.scan(""):
        with suppress(ObjectNotFound):  # removed since it was listed
            objects[item.name] = b"".join(backend.download(item.name))
    return {
        name: zstandard.ZstdDecompressor().decompressobj().decompress(data)
        if data.startswith(zstandard.FRAME_HEADER)
        else data
        for name, data in objects.items()
    }


def files_holding(folder, text):
    found = []
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(FileNotFoundError):
                if text in path.read_bytes():
                    found.append(path)
    return found


class Watched:
    """A backend that records its calls. `once` puts something in the way of the next one of a kind."""

    def __init__(self, backend):
        self.backend = backend
        self.calls = []
        self._planned = []

    def once(self, method, action):
        """`action(call)` stands in for the call, and may make it."""
        self._planned.append((method, action))

    def before(self, method, action):
        self.once(method, lambda call: (action(), call())[1])

    def count(self, method):
        return sum(called == method for called, _ in self.calls)

    def __getattr__(self, method):
        def call(name, *args, **kwargs):
            def real():
                return getattr(self.backend, method)(name, *args, **kwargs)

            self.calls.append((method, name))
            for planned in self._planned:
                if planned[0] == method:
                    self._planned.remove(planned)
                    return planned[1](real)
            return real()

        return call
