"""Plain text and source code, and the one place where bytes become text."""

from collections.abc import Iterator

import chardet

from memory.extract.blocks import Block
from memory.extract.results import ExtractionError


def decode(data: bytes) -> str:
    encoding = chardet.detect(data, max_bytes=len(data) or 1, prefer_superset=True)["encoding"]
    if encoding is None:
        raise ExtractionError(
            "The file holds binary data, not text: it is damaged or of an unsupported type. "
            "Check that its name ends in the right suffix."
        )
    return data.decode(encoding, errors="replace")


def read(data: bytes) -> Iterator[Block]:
    yield decode(data)
