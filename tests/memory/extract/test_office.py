import io
from datetime import date

import docx
import openpyxl
import pptx
import pytest
import xlsxwriter
from docx.oxml import parse_xml
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from memory.extract.readers.cell_formats import shown
from tests.memory.extract.reading import SAMPLES, lines, locator_of, read, saved, unzipped, zipped

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def test_word_structure():
    document = docx.Document()
    document.add_heading("Policy", 0)
    document.add_heading("Hotels", 1)
    document.add_paragraph("Book early.", "List Number")
    paragraph = document.add_paragraph("Keep receipts.", "List Number")
    document.add_comment(paragraph.runs, "Photos too?")
    table = document.add_table(3, 2)
    for index, text in enumerate(["City", "Limit", "Oslo", "90", "", "120"]):
        table.cell(*divmod(index, 2)).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    document.sections[0].footer.paragraphs[0].text = "Internal"
    assert lines(saved(document), "a.docx") == [
        *["Policy", "Hotels", "1. Book early.", "2. Keep receipts.", "Comment: Photos too?"],
        *["City: Oslo; Limit: 90", "City: Oslo; Limit: 120", "Internal"],
    ]
    extracted = read(saved(document), "a.docx")
    assert (extracted.title, locator_of(extracted, "Oslo")) == ("Policy", {"heading": "Hotels"})


def test_word_footnotes_text_boxes_and_tracked_changes():
    document = docx.Document()
    box = "<w:txbxContent><w:p><w:r><w:t>Boxed</w:t></w:r></w:p></w:txbxContent>"
    paragraph = f"""<w:p {WORD} xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006">
        <w:del><w:r><w:delText>Old</w:delText></w:r></w:del><w:ins><w:r><w:t>New</w:t></w:r></w:ins>
        <w:r><w:footnoteReference w:id="2"/><mc:AlternateContent><mc:Choice>{box}</mc:Choice>
        <mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r></w:p>"""
    document.element.body.insert(0, parse_xml(paragraph))
    parts = unzipped(saved(document))
    note = '<w:footnote w:id="2"><w:p><w:r><w:t>Since May</w:t></w:r></w:p></w:footnote>'
    parts["word/footnotes.xml"] = f"<w:footnotes {WORD}>{note}</w:footnotes>"
    link = b'<Relationship Id="n" Type="x/footnotes" Target="footnotes.xml"/></Relationships>'
    listing = "word/_rels/document.xml.rels"
    parts[listing] = parts[listing].replace(b"</Relationships>", link)
    assert lines(zipped(parts), "a.docx") == ["New", "Footnote: Since May", "Boxed"]


def test_slides():
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[6])
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Budget"
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    table = slide.shapes.add_table(2, 2, 0, 0, 9, 9).table
    for index, text in enumerate(["Team", "Cost", "Ops", "7"]):
        table.cell(*divmod(index, 2)).text = text
    chart = CategoryChartData()
    chart.categories = ["North", "South"]
    chart.add_series("Sales", [1.5, 2])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, chart)
    slide.notes_slide.notes_text_frame.text = "Pause here"
    assert lines(saved(deck), "a.pptx") == [
        *["Budget", "Grouped", "Team: Ops; Cost: 7"],
        *["Sales; North: 1.5; South: 2", "Speaker notes: Pause here"],
    ]
    assert locator_of(read(saved(deck), "a.pptx"), "Pause") == {"page": 2, "heading": "Budget"}


@pytest.mark.parametrize("options", [{}, {"date_1904": True}])
def test_workbook(options):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, options) as workbook:
        workbook.add_worksheet("Blank")
        sheet = workbook.add_worksheet("Costs")
        sheet.merge_range("B1:D1", "Spring")
        sheet.write_row("B2", ["Team", "Due", "Share"])
        sheet.merge_range("B3:B4", "Ops")
        sheet.write("C3", date(2026, 3, 14), workbook.add_format({"num_format": 14}))
        sheet.write_formula("D4", "=3/40", workbook.add_format({"num_format": "0.0%"}), 0.075)
        sheet.write_row("B7", ["Name", "Active"])
        sheet.write_row("B8", ["Ana", True])
        sheet.write_comment("B8", "New")
        sheet.insert_textbox("F1", "Draft")
    assert lines(buffer.getvalue(), "a.xlsx") == [
        *["Spring", "Team: Ops; Due: 2026-03-14", "Team: Ops; Share: 7.5%"],
        *["Name: Ana; Active: TRUE", "Comment on B8: New", "Draft"],
    ]
    assert locator_of(read(buffer.getvalue(), "a.xlsx"), "Ana") == {"sheet": "Costs"}


def test_a_formula_that_was_never_calculated_is_kept():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Item", "Cost"])
    workbook.active.append(["Tea", "=1+2"])
    assert lines(saved(workbook), "a.xlsx") == ["Item: Tea; Cost: =1+2"]


@pytest.mark.parametrize(
    ("stored", "code", "expected"),
    [
        ("0.30000000000000004", "General", "0.3"),
        ("1234.5", '#,##0.00\\ "€"', "1,234.50 €"),
        ("-1234.5", '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_)', "$(1,234.50)"),
        ("-5", "0;[Red]0", "-5"),
        ("2.675", "[$£-809]0.00", "£2.68"),
        ("501", "00000", "00501"),
        ("2125551234", "(000) 000-0000", "(212) 555-1234"),
        ("1500000", '0.0,,"M"', "1.5M"),
        ("12345", "0.00E+00", "1.23E+04"),
        ("3", 'General" days"', "3 days"),
        ("0.5", "# ?/?", "0.5"),
        ("46095.5625", "d mmm yyyy h:mm AM/PM", "14 Mar 2026 1:30 PM"),
        ("46095", "dd/mm/yyyy;@", "14/03/2026"),
        ("1.5", "[h]:mm", "36:00"),
        ("1e30", "yyyy", "1e30"),
    ],
)
def test_numbers_as_shown(stored, code, expected):
    assert shown(stored, code) == expected


def test_libreoffice_s_unnumbered_headings_get_no_number():
    extracted = read((SAMPLES / "libreoffice.docx").read_bytes(), "a.docx")
    assert locator_of(extracted, "City: Lisbon; Limit: 135 EUR") == {"heading": "Hotel limits"}
    assert locator_of(extracted, "2. Keep receipts") == {"heading": "Hotel limits"}
    assert extracted.passages[-1].text.endswith("Its definition")
