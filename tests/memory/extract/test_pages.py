"""HTML, EPUB and PDF."""

import io

import pytest
from pypdf import PdfWriter
from pypdf.annotations import Text

from memory.extract import ExtractionError
from tests.memory.extract.reading import SAMPLES, lines, locator_of, read, zipped

BOOK = {
    "META-INF/container.xml": '<container><rootfile full-path="OPS/book.opf"/></container>',
    "OPS/book.opf": """<package><title>Ferns</title><manifest>
        <item id="b" href="two%20b.xhtml"/><item id="a" href="one.xhtml"/><item id="c" href="lost.xhtml"/>
        <item id="n" href="nav.xhtml" properties="nav"/></manifest>
        <spine><itemref idref="a"/><itemref idref="b"/><itemref idref="c"/></spine></package>""",
    "OPS/nav.xhtml": '<nav><a href="one.xhtml#top">Shade</a></nav>',
    "OPS/one.xhtml": "<html><head><title/></head><body><p>Keep them dark.</p></body></html>",
    "OPS/two b.xhtml": "<h1>Water</h1><p>Keep them wet.</p>",
}


def written(writer):
    buffer = io.BytesIO()
    writer.write(buffer)
    return buffer.getvalue()


def test_html_is_read_as_it_is_seen():
    page = """<title>Guide</title><style>p{}</style><h1>Rooms</h1><!-- no --><p>A <b>b</b>ig
        room,<br>10<sup>2</sup> &amp; <img alt="a map"><script>no()</script><ul><li>one<li>two</ul>
        <pre>a\n  b</pre>"""
    assert lines(page, "a.html") == ["Rooms", "A big room,", "10^2 & a map", "one", "two", "a", "  b"]
    assert read(page, "a.html").title == "Guide"


def test_html_merged_cells():
    table = """<table><caption>Sales</caption><tr><th rowspan=2>Team<th colspan=2>Q1<tr><th>Plan<th>Actual
        <tr><td rowspan=2>Ops<td>1<td>2<tr><td colspan=2>closed</table>"""
    assert lines(table, "a.html") == [
        "Sales",
        "Team: Ops; Q1 Plan: 1; Q1 Actual: 2",
        "Team: Ops; Q1 Plan: closed",
    ]


def test_html_layout_tables_keep_their_headings():
    page = read("<table><tr><td>Menu<td><h2>News</h2>We moved.<tr><td>a<td>b</table>", "a.html")
    assert locator_of(page, "We moved") == {"heading": "News"}


def test_epub_chapters_are_in_order_and_named():
    book = read(zipped(BOOK), "a.epub")
    assert book.title == "Ferns"
    assert [(passage.text, passage.locator) for passage in book.passages] == [
        ("Keep them dark.", {"heading": "Shade"}),
        ("Water\n\nKeep them wet.", {"heading": "Water"}),
    ]
    assert "lost.xhtml" in book.warnings[0]


def test_epub_drm_is_refused_but_scrambled_fonts_are_not():
    def book(part):
        return zipped({**BOOK, "META-INF/encryption.xml": f'<e><CipherReference URI="{part}"/></e>'})

    assert read(book("OPS/font.otf"), "a.epub").passages
    with pytest.raises(ExtractionError, match="DRM"):
        read(book("OPS/one.xhtml"), "a.epub")


def test_pdf_tables_keep_their_names_over_a_page_break():
    handbook = read((SAMPLES / "handbook.pdf").read_bytes(), "a.pdf")
    row = "City: Lisbon; Hotel limit: 135 EUR; Note: Breakfast is included in the price"
    assert locator_of(handbook, row) == {"page": 1, "heading": "Travel"}
    assert locator_of(handbook, "Code: K24; Rate: 24.50; Owner: Ana") == {"page": 2, "heading": "Rates"}
    assert locator_of(handbook, "The office finds efficient flights")["page"] == 1


def test_pdf_comments_are_read_and_scanned_pages_reported():
    writer = PdfWriter(clone_from=SAMPLES / "warranty.pdf")
    writer.append(SAMPLES / "scan.pdf")
    writer.add_annotation(0, Text(text="Ask Ana", rect=(0, 0, 9, 9)))
    mixed = read(written(writer), "a.pdf")
    assert locator_of(mixed, "Comment: Ask Ana") == {"page": 1}
    assert "not read: 3." in mixed.warnings[0]


def test_pdf_needs_no_password_unless_opening_does():
    def locked(password):
        writer = PdfWriter(clone_from=SAMPLES / "warranty.pdf")
        writer.encrypt(password, "owner")
        return written(writer)

    assert locator_of(read(locked(""), "a.pdf"), "warranty") == {"page": 2}
    with pytest.raises(ExtractionError, match="password"):
        read(locked("secret"), "a.pdf")


def test_a_printed_sheet_s_numbers_keep_their_columns():
    """Printed by LibreOffice Calc: each number is set right, and almost touches the next column's text."""
    rows = lines((SAMPLES / "stock.pdf").read_bytes(), "a.pdf")
    assert rows[0] == "Part: Gasket; Stock: 12; Shelf: A4; Price: 7.2; Supplier: Weiß"
    assert rows[2] == "Part: Hose clip; Stock: 7; Shelf: C12; Price: 0.8; Supplier: Zoë Ltd"
