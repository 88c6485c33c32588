"""What readers yield, in reading order. A plain string is a paragraph."""

from collections.abc import Iterable
from dataclasses import dataclass

from memory.extract.results import Locator


@dataclass(slots=True)
class Heading:
    text: str
    level: int = 1


@dataclass(slots=True)
class Row:
    """A table's row or a JSON record, as (column name, value). A name may be empty."""

    cells: list[tuple[str, str]]

    @property
    def text(self) -> str:
        return "; ".join([f"{name}: {value}" if name else value for name, value in self.cells])


@dataclass(slots=True)
class Place:
    """The start of a page, slide, sheet or chapter. No passage spans two places."""

    locator: Locator


@dataclass(slots=True)
class Title:
    """The title that the file gives itself. The first one counts."""

    text: str


@dataclass(slots=True)
class Omission:
    """Tells the person about a part of the file that could not be read."""

    message: str


Block = str | Heading | Row | Place | Title | Omission


def plain_text(blocks: Iterable[Block]) -> str:
    """For content that sits inside another block, such as a table in a cell."""
    texts = (
        block if isinstance(block, str) else block.text
        for block in blocks
        if isinstance(block, str | Heading | Row)
    )
    return "\n".join(text for text in texts if text.strip())
