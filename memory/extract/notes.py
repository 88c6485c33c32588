"""Typed notes, which are read as Markdown in the caller's process: the work is linear in their length."""

from memory.extract.markdown import markdown_blocks
from memory.extract.passages import assemble
from memory.extract.results import Passage


def split_note(text: str) -> list[Passage]:
    """A short note is one passage; a blank one has none."""
    return assemble(markdown_blocks(text)).passages
