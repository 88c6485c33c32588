"""PDF: each page's text layer, with its comments and filled-in fields. A scanned page is always reported."""

import ctypes
from collections.abc import Callable, Iterator

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from memory.extract.blocks import Block, Heading, Omission, Place, Row, Title
from memory.extract.readers.pdf_layout import Layout
from memory.extract.results import ExtractionError, Locator, damaged

# Scanners stamp a page with their name or its number. A page that is mostly a picture and has no more
# text than such a stamp is a scan.
_STAMP_CHARACTERS = 40
_LISTED_PAGES = 20


def read(data: bytes) -> Iterator[Block]:
    document = _open(data)
    document.init_forms()
    title = document.get_metadata_value("Title")
    # Printer drivers put the source file's name here.
    if not title.lower().startswith(("untitled", "microsoft word - ", "(anonymous)", "about:blank")):
        yield Title(title)
    bookmarks = _bookmarks(document)
    layout = Layout()
    section: Locator = {}
    scanned = []
    has_text = False
    for index in range(len(document)):
        page = document[index]
        text_page = page.get_textpage()
        length = len(text_page.get_text_range().strip())
        if length <= _STAMP_CHARACTERS and _is_picture(page, has_stamp=length > 0):
            scanned.append(index + 1)
        elif length:
            has_text = True
        if index in bookmarks:  # A section starts here, and its title may not be found in the text.
            section = {}
        yield Place({"page": index + 1, **section})
        for block in layout.blocks(text_page, bookmarks.get(index, set())):
            if isinstance(block, Heading):
                section = {"heading": block.text}
            yield block
        yield from _annotations(document, page)
        page.close()
    if scanned and not has_text:
        raise ExtractionError("The PDF is a scan: it has no text layer. Run OCR on it and add it again.")
    if scanned:
        pages = ", ".join(map(str, scanned[:_LISTED_PAGES])) + (", …" if len(scanned) > _LISTED_PAGES else "")
        yield Omission(f"Scanned or picture-only pages were not read: {pages}. Run OCR to include them.")


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise ExtractionError(
                "The PDF is encrypted (password-protected). Save a copy without the password."
            ) from None
        raise damaged("it is cut short, or is not really a PDF") from None


def _bookmarks(document: pdfium.PdfDocument) -> dict[int, set[str]]:
    titles: dict[int, set[str]] = {}
    for bookmark in document.get_toc():
        if destination := bookmark.get_dest():
            titles.setdefault(destination.get_index(), set()).add(bookmark.get_title().strip())
    return titles


def _is_picture(page: pdfium.PdfPage, *, has_stamp: bool) -> bool:
    if not has_stamp:  # Anything drawn may be text: some printers turn letters into outlines.
        return raw.FPDFPage_CountObjects(page) > 0
    bounds = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return area > page.get_width() * page.get_height() / 2


def _annotations(document: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[Block]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET and document.formenv:
            value = _string(raw.FPDFAnnot_GetFormFieldValue, document.formenv, annotation)
            if value and value != "Off":
                yield Row([(_string(raw.FPDFAnnot_GetFormFieldName, document.formenv, annotation), value)])
        elif kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            text = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
            yield text and f"Comment: {text}"
        raw.FPDFPage_CloseAnnot(annotation)


def _string(getter: Callable[..., int], *arguments: object) -> str:
    """PDFium's getters are called once for the size, and once to fill a UTF-16 buffer."""
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(ctypes.c_ushort)), size)
    return buffer.raw.decode("utf-16-le", errors="replace").rstrip("\0")
