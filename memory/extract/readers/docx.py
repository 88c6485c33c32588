"""Word, read from its XML, because converters drop headers, footers, equations, charts and SmartArt.

Tracked changes read as if accepted. A footnote or comment follows the paragraph that refers to it.
"""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from memory.extract.blocks import Block, Heading, Place, plain_text
from memory.extract.limits import MAX_COLUMNS
from memory.extract.readers.archive import Archive, attribute, local_name
from memory.extract.readers.drawing import graphic_blocks
from memory.extract.tables import Cells, Spanned, table_blocks

# Deleted text, formatting, and the second copy of content that is stored twice for old programs.
_UNSEEN = {"del", "moveFrom", "pPr", "rPr", "Fallback"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_REFERENCES = {"footnoteReference": "footnote", "endnoteReference": "endnote", "commentReference": "comment"}
# Built-in styles have these names in every language's Word.
_HEADING_STYLE = re.compile(r"heading ?([1-9])|title", re.IGNORECASE)


def read(data: bytes) -> Iterator[Block]:
    archive = Archive(data, ".docx")
    part, root = archive.main("document")
    document = _Document(archive, part)
    yield from archive.title()
    yield from document.blocks(root)
    yield Place({})
    yield from graphic_blocks(archive, part)
    while document.notes:
        yield document.take_note(*next(iter(document.notes)))
    margins = map(archive.xml, archive.linked(part, "header", "footer"))
    yield from dict.fromkeys(plain_text(document.blocks(margin)) for margin in margins)


def _setting(element: Element, path: str) -> str:
    return attribute(element.find("/".join("{*}" + name for name in path.split("/"))), "val")


def _within(parent: Element, name: str) -> Iterator[Element]:
    """Rows or cells, which content controls may wrap."""
    for element in parent:
        if local_name(element) == name:
            yield element
        else:
            yield from _within(element, name)


class _Document:
    def __init__(self, archive: Archive, part: str) -> None:
        self.styles = {
            attribute(style, "styleId"): style
            for styles in archive.linked(part, "styles")
            for style in archive.xml(styles).iterfind("{*}style")
        }
        self.notes = {
            (local_name(note), attribute(note, "id")): note
            for notes in archive.linked(part, "footnotes", "endnotes", "comments")
            for note in archive.xml(notes)
        }

    def blocks(self, parent: Element) -> Iterator[Block]:
        for element in parent:
            name = local_name(element)
            if name == "p":
                asides: list[Block] = []
                text = "".join(self._runs(element, asides))
                level = self._level(element)
                yield text if level is None else Heading(text, level)
                yield from asides
            elif name == "tbl":
                yield from self._table(element)
            elif name not in _UNSEEN:
                yield from self.blocks(element)

    def take_note(self, kind: str, key: str) -> str:
        note = self.notes.pop((kind, key), None)
        text = "" if note is None else plain_text(self.blocks(note)).strip()
        return text and f"{kind.capitalize()}: {text}"

    def _runs(self, parent: Element, asides: list[Block]) -> Iterator[str]:
        for element in parent:
            name = local_name(element)
            if name == "t":
                yield element.text or ""
            elif name in _CHARACTERS:
                yield _CHARACTERS[name]
            elif name in _REFERENCES:
                asides.append(self.take_note(_REFERENCES[name], attribute(element, "id")))
            elif name == "txbxContent":
                asides.append(plain_text(self.blocks(element)))
            elif name not in _UNSEEN:
                yield from self._runs(element, asides)

    def _level(self, paragraph: Element) -> int | None:
        """A heading's level, from the paragraph or the styles that it inherits; 0 for the title."""
        element: Element | None = paragraph
        for _ in range(len(self.styles) + 1):  # Styles may inherit in a circle.
            if element is None:
                break
            if outline := _setting(element, "pPr/outlineLvl"):
                return None if outline == "9" else int(outline) + 1  # 9 is body text.
            if style := _HEADING_STYLE.fullmatch(_setting(element, "name")):
                return int(style[1] or 0)
            element = self.styles.get(_setting(element, "pPr/pStyle") or _setting(element, "basedOn"))
        return None

    def _table(self, table: Element) -> Iterator[Block]:
        rows = [row for row in _within(table, "tr") if row.find("{*}trPr/{*}del") is None]
        if len(rows) < 2 or len(table.findall("{*}tblGrid/{*}gridCol")) == 1:  # A frame around prose.
            return self.blocks(table)
        is_marked = rows[0].find("{*}trPr/{*}tblHeader") is not None and len(list(_within(rows[0], "tc"))) > 1
        return table_blocks(self._grid(rows), header=is_marked or None)

    def _grid(self, rows: list[Element]) -> Iterator[Cells]:
        above: Cells = []
        for row in rows:
            cells = [""] * min(int(_setting(row, "trPr/gridBefore") or 0), MAX_COLUMNS)
            for cell in _within(row, "tc"):
                text = plain_text(self.blocks(cell))
                if not text and cell.find("{*}tcPr/{*}vMerge") is not None and len(cells) < len(above):
                    text = "" if _setting(cell, "tcPr/vMerge") == "restart" else above[len(cells)]
                span = min(int(_setting(cell, "tcPr/gridSpan") or 1), MAX_COLUMNS)
                cells += [text, *[Spanned(text)] * (span - 1)]
            yield cells
            above = cells
