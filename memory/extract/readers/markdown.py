"""Markdown files, read exactly as notes are."""

from collections.abc import Iterator

from memory.extract.blocks import Block
from memory.extract.markdown import markdown_blocks
from memory.extract.readers.text import decode


def read(data: bytes) -> Iterator[Block]:
    return markdown_blocks(decode(data))
