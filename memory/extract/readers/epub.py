"""EPUB: the chapters in reading order, each read as HTML under its name in the table of contents."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from selectolax.lexbor import LexborHTMLParser

from memory.extract.blocks import Block, Omission, Place, Title
from memory.extract.readers import html
from memory.extract.readers.archive import Archive, resolve
from memory.extract.readers.text import decode
from memory.extract.results import ExtractionError

_ENCRYPTION = "META-INF/encryption.xml"


def read(data: bytes) -> Iterator[Block]:
    archive = Archive(data, ".epub")
    package_part = archive.xml("META-INF/container.xml").findall(".//{*}rootfile")[0].attrib["full-path"]
    package = archive.xml(package_part)
    items = {resolve(package_part, item.get("href", "")): item for item in package.iterfind(".//{*}item")}
    parts = {item.get("id"): part for part, item in items.items()}
    spine = [parts.get(entry.get("idref"), "") for entry in package.iterfind(".//{*}itemref")]
    _refuse_drm(archive, spine)
    yield Title(package.findtext(".//{*}title") or "")
    names = _chapter_names(archive, items)
    # Notes may sit outside the reading order, reached only by links.
    unlisted = [
        part
        for part, item in items.items()
        if "html" in item.get("media-type", "") and not _is_contents(item) and part in archive
    ]
    for part in dict.fromkeys(spine + unlisted):
        if part not in archive:
            yield Omission(f"The chapter {part!r} is missing from the file.")
        elif not items[part].get("media-type", "").startswith(("image/jpeg", "image/png", "image/gif")):
            yield Place({"heading": names[part]} if names.get(part) else {})
            yield from html.read(archive.open(part).read())


def _refuse_drm(archive: Archive, spine: list[str]) -> None:
    """Books without DRM also list encrypted parts: their fonts."""
    if _ENCRYPTION in archive:
        references = archive.xml(_ENCRYPTION).iterfind(".//{*}CipherReference")
        if any(resolve("", reference.get("URI", "")) in spine for reference in references):
            raise ExtractionError("The book is encrypted with DRM. Add a DRM-free copy.")


def _is_contents(item: Element) -> bool:
    return "nav" in item.get("properties", "").split()


def _chapter_names(archive: Archive, items: dict[str, Element]) -> dict[str, str]:
    entries: list[tuple[str, str, str]] = []
    for part, item in items.items():
        if part in archive and _is_contents(item):
            links = LexborHTMLParser(decode(archive.open(part).read())).css("nav a")
            entries += [(part, link.attributes.get("href") or "", link.text()) for link in links]
        elif part in archive and part.endswith(".ncx"):
            for point in archive.xml(part).iterfind(".//{*}navPoint"):
                name = point.findtext("{*}navLabel/{*}text") or ""
                entries += [(part, target.get("src", ""), name) for target in point.iterfind("{*}content")]
    # Reversed, so that a chapter's first entry wins over those of its sections.
    return {resolve(part, target.partition("#")[0]): name for part, target, name in reversed(entries)}
