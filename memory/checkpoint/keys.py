"""A key is a relative path that means the same in every store and cannot leave the base path."""

import re
from dataclasses import dataclass

from .errors import InvalidKey

# The folder of a key's parts is its name with this ending, so no key may contain it.
PARTS_SUFFIX = ".parts"
# S3 allows 1,024 bytes a name and file systems 255 a segment; the rest is for the base path and parts.
MAX_LENGTH = 512
_SEGMENT = re.compile(r"[A-Za-z0-9_-][A-Za-z0-9._-]{0,199}")


@dataclass(frozen=True, order=True)
class Key:
    path: str

    def __post_init__(self) -> None:
        if len(self.path) > MAX_LENGTH:
            raise InvalidKey(f"{self.path[:40]!r}...", f"a key has at most {MAX_LENGTH} characters")
        for segment in self.path.split("/"):
            if not _SEGMENT.fullmatch(segment):
                raise InvalidKey(
                    repr(self.path),
                    "each segment between slashes must be 1 to 200 ASCII letters, digits, '.', '_' or '-', "
                    "and must not start with a dot",
                )
            if segment.lower().endswith(PARTS_SUFFIX):
                raise InvalidKey(repr(self.path), f"the ending {PARTS_SUFFIX} is reserved")

    def __str__(self) -> str:
        return self.path

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]
