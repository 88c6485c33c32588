"""Blocks to passages. Every block's text is in a passage, and no passage spans two sections or places."""

import re
from collections.abc import Iterable, Iterator

from memory.extract.blocks import Block, Heading, Omission, Place, Row, Title
from memory.extract.limits import LABEL_CHARACTERS, MAX_PASSAGES, PASSAGE_PIECES
from memory.extract.results import Extracted, ExtractionError, Locator, Passage
from memory.extract.splitting import count_pieces, split

# Headings, and the name of a long cell, may take this much of the passage that they introduce.
_LEAD_PIECES = PASSAGE_PIECES // 5
_LINE_BREAKS = re.compile(r"\r\n?|[\v\f\x85\u2028\u2029]")
# Terminal colours, control characters, and invisible ones that would hide a word from search.
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*[mK]|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\ufeff\ufffe\uffff]")
_SURROGATES = re.compile(r"[\ud800-\udfff]")
# Wider gaps are layout. They cost no word pieces, so nothing else would bound a passage's length.
_PADDING = re.compile(r"(\s{40})\s+")


def clean(text: str) -> str:
    """Text that any database takes: no NUL or other control character, no lone surrogate."""
    return _SURROGATES.sub("\ufffd", _INVISIBLE.sub("", _LINE_BREAKS.sub("\n", text)))


def label(text: str) -> str:
    return " ".join(clean(text).split())[:LABEL_CHARACTERS]


def assemble(blocks: Iterable[Block]) -> Extracted:
    """The title is the file's own, else the heading that it opens with, else empty."""
    packer = _Packer()
    title = opening = ""
    warnings = []
    for block in blocks:
        match block:
            case Row():
                for line in _row_lines(block):
                    packer.add(line, joint="\n")
            case str():
                packer.add(block, joint="\n\n")
            case Heading() if label(block.text):
                if not packer.passages and not packer.text:
                    opening = label(block.text)
                packer.open_section(block)
            case Place():
                packer.flush()
                packer.locator = {k: label(v) if isinstance(v, str) else v for k, v in block.locator.items()}
            case Title():
                title = title or label(block.text)
            case Omission():
                warnings.append(clean(block.message))
    packer.flush()
    return Extracted(title or opening, packer.passages, warnings)


def _row_lines(row: Row) -> Iterator[str]:
    """One line, or for a long row several, each with its column names and the row's first cell."""
    line = row.text
    if len(line) <= PASSAGE_PIECES or count_pieces(line) <= PASSAGE_PIECES:
        yield line
        return
    first = Row(row.cells[:1]).text
    key = [first] if count_pieces(first) < _LEAD_PIECES // 2 else []
    room = PASSAGE_PIECES - _LEAD_PIECES - sum(count_pieces(cell) + 1 for cell in key)
    group: list[str] = []
    used = 0
    for name, value in row.cells[len(key) :]:
        lead = f"{name}: " if name else ""
        if count_pieces(lead) > _LEAD_PIECES:
            lead, value = "", lead + value
        for part in split(value, room - count_pieces(lead)):
            count = count_pieces(lead + part) + 1
            if group and used + count > room:
                yield "; ".join(key + group)
                group, used = [], 0
            group.append(lead + part)
            used += count
    yield "; ".join(key + group)


class _Packer:
    """Fills one passage at a time with whole paragraphs and rows."""

    def __init__(self) -> None:
        self.passages: list[Passage] = []
        self.locator: Locator = {}
        self.text = ""
        self.pieces = 0
        # The level of the last heading, while the passage holds nothing but headings.
        self.bare_level: int | None = None

    def open_section(self, heading: Heading) -> None:
        if self.bare_level is None or heading.level <= self.bare_level:
            self.flush()
        self.locator = {**self.locator, "heading": label(heading.text)}
        self.add(heading.text, joint="\n\n")
        self.bare_level = heading.level

    def add(self, text: str, *, joint: str) -> None:
        text = _PADDING.sub(r"\1", clean(text)).strip()
        if not text:
            return
        # Counting a whole book to learn that it is too long would double the work.
        count = count_pieces(text[: PASSAGE_PIECES * 50])
        is_prose_after_heading = self.bare_level is not None and joint != "\n"
        room = PASSAGE_PIECES - (self.pieces if is_prose_after_heading and self.pieces <= _LEAD_PIECES else 0)
        if count <= room:
            self._append(text, count, joint)
            return
        for part in split(text, room):
            self._append(part, count_pieces(part), joint)
            self.flush()

    def _append(self, text: str, count: int, joint: str) -> None:
        if self.pieces + count > PASSAGE_PIECES:
            self.flush()
        self.text = self.text + joint + text if self.text else text
        self.pieces += count
        self.bare_level = None

    def flush(self) -> None:
        if self.text:
            self.passages.append(Passage(self.text, dict(self.locator)))
        if len(self.passages) > MAX_PASSAGES:
            raise ExtractionError(f"The text makes more than {MAX_PASSAGES:,} passages. Split it into parts.")
        self.text, self.pieces, self.bare_level = "", 0, None
