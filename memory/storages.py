"""Django storages that are also Checkpoint backends, so scope files and uploads share one configuration.

Django's `save()` can neither state a condition nor return an ETag; the backend methods do both.
"""

from functools import cached_property
from typing import Any

from django.core.files.storage import FileSystemStorage
from storages.backends.s3 import S3Storage

from memory.checkpoint import DiskBackend, S3Backend
from memory.checkpoint.s3 import CHECKSUMS, TIMEOUTS, connect


class LocalStorage(FileSystemStorage, DiskBackend):  # type: ignore[override]
    """Objects in the folder `location`."""


class BucketStorage(S3Storage, S3Backend):
    """Objects in S3, R2 or a look-alike, with the options of django-storages."""

    client_config: Any

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.client_config = TIMEOUTS.merge(self.client_config).merge(CHECKSUMS)

    @property
    def prefix(self) -> str:
        return f"{self.location.strip('/')}/" if self.location else ""

    @cached_property
    def client(self) -> Any:
        """Apart from django-storages' own connection, which keeps boto3's retries for ordinary files."""
        return connect(
            self._create_session(),
            self.client_config,
            region_name=self.region_name,
            use_ssl=self.use_ssl,
            endpoint_url=self.endpoint_url,
            verify=self.verify,
        )
