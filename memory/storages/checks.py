"""Greppa does not run on an object store that ignores conditional writes."""

from typing import Any, cast

from django.core.checks import CheckMessage, Error, register
from django.core.files.storage import storages

from memory.checkpoint import Backend, DiskBackend, S3Backend, Unavailable, UnsafeStore, probe


@register("storage", deploy=True)
def check_object_store(**_: Any) -> list[CheckMessage]:
    """Probe the default storage. `check --deploy` runs this, and so does start-up."""
    storage = storages["default"]
    if not isinstance(storage, DiskBackend | S3Backend):
        hint = "Use memory.storages.LocalStorage or memory.storages.BucketStorage."
        return [Error("The default storage cannot write conditionally.", hint=hint, id="memory.E001")]
    try:
        probe(cast(Backend, storage))
    except UnsafeStore as error:
        hint = "Writers would overwrite each other's memories. Use S3, R2, a recent MinIO or local disk."
        return [Error(f"The object store is unsafe: {error.cause}.", hint=hint, id="memory.E002")]
    except Unavailable as error:
        hint = "Check GREPPA_S3_BUCKET, GREPPA_S3_ENDPOINT and the AWS_* keys, or the objects folder."
        return [
            Error(
                f"The object store could not be probed: {error.cause.rstrip('.')}.",
                hint=hint,
                id="memory.E003",
            )
        ]
    return []
