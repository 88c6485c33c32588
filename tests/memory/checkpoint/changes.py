"""Callbacks and contents that the Checkpoint tests share."""

import random

from memory.checkpoint import Key, StoreError

KEY = Key("scopes/7/memory.sqlite")
LARGE = random.Random(1).randbytes(1024 * 1024)


def put(data):
    return lambda path, existed: path.write_bytes(data)


def append(data):
    def change(path, existed):
        with path.open("ab") as file:
            file.write(data)

    return change


def patch(offset, data):
    def change(path, existed):
        with path.open("r+b") as file:
            file.seek(offset)
            file.write(data)

    return change


def content(checkpoint, key=KEY, **options):
    with checkpoint.read(key, **options) as generation:
        return generation.path.read_bytes()


def parts(backend, kind=""):
    return sorted(item.name for item in backend.scan(f"{KEY}.parts/") if item.name.endswith(kind))


def fail(call):
    raise StoreError("the store is down")


def lose_reply(call):
    call()
    raise StoreError("the reply was lost")
