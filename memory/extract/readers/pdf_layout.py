"""A PDF page's paragraphs, headings and tables. A PDF stores only positions, so tables are inferred.

A table is three or more lines whose short cells stand under those of the first. Anything else stays prose.
"""

import ctypes
import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import pypdfium2 as pdfium

from memory.extract.blocks import Block, Heading
from memory.extract.tables import Cells, table_blocks

_WORD = re.compile(r"\S+")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
# In line heights. A space is about a quarter of one, and justified text stretches it to about a half.
_COLUMN_GAP = 0.7
_PARAGRAPH_GAP = 0.6
_TABLE_LINES = 3
# A table followed by no more than a page number and a footer may go on overleaf.
_FOOTER_LINES = 2
# Longer "column names" are columns of prose.
_NAME_WORDS = 5


class _Cell(NamedTuple):
    text: str
    left: float
    right: float


class _Line(NamedTuple):
    cells: list[_Cell]
    bottom: float
    top: float

    @property
    def text(self) -> str:
        return " ".join(cell.text for cell in self.cells)


class Layout:
    """Reads a document's pages in order, so that a table keeps its header over a page break."""

    def __init__(self) -> None:
        self._open_header: _Line | None = None

    def blocks(self, page: pdfium.PdfTextPage, headings: set[str]) -> Iterator[Block]:
        lines = _lines(page)
        header, self._open_header = self._open_header, None
        if header and lines and _is_under(lines[0], header) and _table([header, *lines], 0)[0]:
            lines.insert(0, header)
        paragraph: list[str] = []
        at = 0
        while at < len(lines):
            line = lines[at]
            rows, length = _table(lines, at)
            if rows or line.text in headings or (at and not _follows_closely(lines[at - 1], line)):
                yield "\n".join(paragraph)
                paragraph = []
            if rows:
                yield from table_blocks(rows)
                self._open_header = line if len(lines) - at - length <= _FOOTER_LINES else None
            elif line.text in headings:
                self._open_header = None
                yield Heading(line.text)
            else:
                paragraph.append(line.text)
            at += length
        yield "\n".join(paragraph)


def _is_under(line: _Line, header: _Line) -> bool:
    return len(line.cells) == len(header.cells) and all(
        cell.left < name.right + _height(header) and name.left < cell.right + _height(header)
        for cell, name in zip(line.cells, header.cells, strict=True)
    )


def _height(line: _Line) -> float:
    return line.top - line.bottom


def _lines(page: pdfium.PdfTextPage) -> list[_Line]:
    """Words in PDFium's reading order, grouped into lines, and within a line into cells."""
    # Character by character, so that an index in the text is also the index of its box.
    text = "".join(chr(pdfium.raw.FPDFText_GetUnicode(page, index)) for index in range(page.count_chars()))
    lines: list[_Line] = []
    end = 0
    for word in _WORD.finditer(text):
        left, bottom, _, top = page.get_charbox(word.start(), loose=True)
        _, last_bottom, right, last_top = page.get_charbox(word.end() - 1, loose=True)
        # Halves of a surrogate pair may come as two characters.
        letters = word[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(_LIGATURES)
        is_same_line = lines and lines[-1].bottom <= (bottom + top) / 2 <= lines[-1].top
        if not lines or (not is_same_line and "\n" in text[end : word.start()]):
            lines.append(_Line([_Cell(letters, left, right)], bottom, top))
        elif left - lines[-1].cells[-1].right > (top - bottom) * _COLUMN_GAP or _drawn_apart(page, end):
            lines[-1].cells.append(_Cell(letters, left, right))
        else:
            cell = lines[-1].cells[-1]
            lines[-1].cells[-1] = _Cell(f"{cell.text} {letters}", cell.left, right)
        if last_top < bottom:  # A word hyphenated over two lines, which PDFium has joined.
            lines[-1] = lines[-1]._replace(bottom=last_bottom, top=last_top)
        end = word.end()
    return lines


def _drawn_apart(page: pdfium.PdfTextPage, space: int) -> bool:
    """Whether PDFium made up this space between two pieces of text. A sheet's cells may almost touch."""
    if pdfium.raw.FPDFText_IsGenerated(page, space) != 1:
        return False
    before, after = (pdfium.raw.FPDFText_GetTextObject(page, index) for index in (space - 1, space + 1))
    return ctypes.cast(before, ctypes.c_void_p).value != ctypes.cast(after, ctypes.c_void_p).value


def _follows_closely(upper: _Line, lower: _Line) -> bool:
    return upper.bottom - lower.top < _height(lower) * _PARAGRAPH_GAP


def _table(lines: list[_Line], start: int) -> tuple[list[Cells], int]:
    """The rows of the table that starts at this line and how many lines they take, or no rows and 1."""
    header = lines[start].cells
    if len(header) < 2 or median(len(cell.text.split()) for cell in header) > _NAME_WORDS:
        return [], 1
    if not all(any(character.isalnum() for character in cell.text) for cell in header):  # Bullets.
        return [], 1
    if re.fullmatch(r"\(?\w{1,2}[.)]|\[\d+\]", header[0].text) and len(header) == 2:  # A numbered list.
        return [], 1
    rows = [[cell.text for cell in header]]
    end = start + 1
    while end < len(lines):
        line = lines[end]
        header = _widened(header, line.cells)
        columns = [_column(cell, header) for cell in line.cells]
        if -1 in columns or len(set(columns)) < len(columns):
            break
        if len(columns) > 1:
            rows.append([""] * len(header))
        elif len(rows) == 1 or not _follows_closely(lines[end - 1], line):
            break
        for column, cell in zip(columns, line.cells, strict=True):  # A lone cell has wrapped from above.
            rows[-1][column] = f"{rows[-1][column]} {cell.text}".strip()
        end += 1
    return (rows, end - start) if len(rows) >= _TABLE_LINES else ([], 1)


def _widened(header: list[_Cell], cells: list[_Cell]) -> list[_Cell]:
    """A full row shows how far the columns reach: numbers stand to the right of a name that is set left."""
    if len(cells) != len(header):
        return header
    wide = [
        _Cell(name.text, min(name.left, cell.left), max(name.right, cell.right))
        for name, cell in zip(header, cells, strict=True)
    ]
    return wide if all(a.right <= b.left for a, b in pairwise(wide)) else header


def _column(cell: _Cell, header: list[_Cell]) -> int:
    """The nearest column, or -1 for text that runs under several."""
    overlaps = [min(cell.right, name.right) - max(cell.left, name.left) for name in header]
    return -1 if sum(overlap > 0 for overlap in overlaps) > 1 else overlaps.index(max(overlaps))
