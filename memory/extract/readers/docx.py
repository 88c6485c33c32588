"""Word, read from its XML, because converters drop headers, footers, equations, charts and SmartArt.

Tracked changes read as if accepted. A footnote or comment follows the paragraph that refers to it.
"""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from memory.extract.blocks import Block, Heading, Omission, Place, plain_text
from memory.extract.limits import MAX_COLUMNS
from memory.extract.readers import html
from memory.extract.readers.archive import Archive, attribute, local_name
from memory.extract.readers.docx_styles import Styles, setting
from memory.extract.readers.drawing import graphic_blocks
from memory.extract.tables import Cells, Spanned, table_blocks

# Deleted text, formatting, and the second copy of content that is stored twice for old programs.
_UNSEEN = {"del", "moveFrom", "pPr", "rPr", "Fallback"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_REFERENCES = {"footnoteReference": "footnote", "endnoteReference": "endnote", "commentReference": "comment"}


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
    texts = dict.fromkeys(plain_text(document.blocks(margin)) for margin in margins)
    yield from (text for text in texts if not text.strip().isdecimal())  # A page number alone.


def _within(parent: Element, name: str) -> Iterator[Element]:
    """Rows or cells, which content controls may wrap."""
    for element in parent:
        if local_name(element) == name:
            yield element
        else:
            yield from _within(element, name)


class _Document:
    def __init__(self, archive: Archive, part: str) -> None:
        self.archive = archive
        self.links = archive.links(part)
        self.styles = Styles(archive, part)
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
                text = self.styles.next_number(element) + "".join(self._runs(element, asides))
                level = self.styles.heading_level(element)
                yield text if level is None else Heading(text, level)
                yield from asides
            elif name == "tbl":
                yield from self._table(element)
            elif name == "altChunk":
                yield from self._inserted(attribute(element, "id"))
            elif name not in _UNSEEN:
                yield from self.blocks(element)

    def take_note(self, kind: str, key: str) -> str:
        note = self.notes.pop((kind, key), None)
        text = "" if note is None else plain_text(self.blocks(note)).strip()
        return text and f"{kind.capitalize()}: {text}"

    def _inserted(self, key: str) -> Iterator[Block]:
        """Report generators insert another file, and leave it to Word to convert it."""
        link = self.links.get(key)
        if link and link.part.endswith((".htm", ".html", ".xhtml")):
            yield from html.read(self.archive.open(link.part).read())
        else:
            yield Omission("An inserted file was not read. Open the document in Word and save it again.")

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

    def _table(self, table: Element) -> Iterator[Block]:
        rows = [row for row in _within(table, "tr") if row.find("{*}trPr/{*}del") is None]
        if len(rows) < 2 or len(table.findall("{*}tblGrid/{*}gridCol")) == 1:  # A frame around prose.
            return self.blocks(table)
        is_marked = rows[0].find("{*}trPr/{*}tblHeader") is not None and len(list(_within(rows[0], "tc"))) > 1
        return table_blocks(self._grid(rows), header=is_marked or None)

    def _grid(self, rows: list[Element]) -> Iterator[Cells]:
        above: Cells = []
        for row in rows:
            cells = [""] * min(int(setting(row, "trPr/gridBefore") or 0), MAX_COLUMNS)
            for cell in _within(row, "tc"):
                text = plain_text(self.blocks(cell))
                if not text and cell.find("{*}tcPr/{*}vMerge") is not None and len(cells) < len(above):
                    text = "" if setting(cell, "tcPr/vMerge") == "restart" else above[len(cells)]
                span = min(int(setting(cell, "tcPr/gridSpan") or 1), MAX_COLUMNS)
                cells += [text, *[Spanned(text)] * (span - 1)]
            yield cells
            above = cells
