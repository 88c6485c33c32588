"""Which reader a file's name selects. Nothing here looks at content, so it is cheap anywhere."""

import re
from pathlib import PurePosixPath

from memory.extract.results import ExtractionError

# Module of memory.extract.readers, and the suffixes that it reads.
_SUFFIXES_BY_READER = {
    "markdown": "md markdown mdown mkd mdx qmd rmd",
    "html": "html htm xhtml",
    "pdf": "pdf",
    "docx": "docx docm dotx dotm",
    "pptx": "pptx pptm ppsx potx",
    "xlsx": "xlsx xlsm xltx",
    "sheets": "xls xlt xlsb ods",
    "office": "doc dot rtf odt ott odp otp ppt pps",
    "picture": "png jpg jpeg jfif gif webp avif heic heif tif tiff bmp",
    "mail": "eml mht mhtml",
    "mailbox": "mbox",
    "outlook": "msg",
    "notebook": "ipynb",
    "zip": "zip",
    "delimited": "csv tsv tab psv",
    "epub": "epub",
    "json": "json jsonl ndjson jsonc geojson",
    "text": (
        "txt text log rst adoc asciidoc org tex bib srt vtt ics vcf xml yaml yml toml ini cfg conf "
        "properties diff patch sql graphql proto tf css scss less js jsx mjs cjs ts tsx vue svelte py pyi "
        "rb php pl lua r jl go rs c h cc cpp cxx hpp cs fs java kt kts scala groovy gradle swift m mm dart "
        "ex exs erl hs ml clj lisp el zig nix sh bash zsh fish ps1 bat cmake mk"
    ),
}
_READERS = {
    f".{suffix}": reader for reader, suffixes in _SUFFIXES_BY_READER.items() for suffix in suffixes.split()
}
SUFFIXES = frozenset(_READERS)
# No file has this one. It asks for HTML to be read as a page of a site.
WEB_PAGE_SUFFIX = ".web-page"
_READERS[WEB_PAGE_SUFFIX] = "web_page"
TABLE_SUFFIXES = tuple(
    " ".join(_SUFFIXES_BY_READER[name] for name in ("xlsx", "sheets", "delimited")).split()
)

_ADVICE = {
    "pages": "Save it as .docx or PDF.",
    "numbers": "Save it as .xlsx or CSV.",
    "key": "Save it as .pptx or PDF.",
    "mobi azw azw3": "Convert it to EPUB.",
    "pst ost": "Export the mail as .mbox or .eml.",
    "gz tgz tar bz2 xz zst 7z rar": "It is an archive: unpack it and add the files inside, or a ZIP of them.",
    "mp3 m4a wav flac ogg opus mp4 mov mkv avi webm": "It is a recording: add a transcript of it.",
    "exe dll so dylib dmg iso apk jar class pyc o": "It is a program, not a document.",
}
# What follows the last dot in "Minutes 12.03.2026" or "Letter to Dr. Venn" names no type.
_SUFFIX = re.compile(r"\.(?=\d*[a-z])[a-z\d_~-]+")
# Of the files that may have others inside them.
CONTAINER_SUFFIXES = [
    suffix
    for reader in ("zip", "mail", "mailbox", "outlook")
    for suffix in _SUFFIXES_BY_READER[reader].split()
]


def _suffix(filename: str) -> str:
    suffix = PurePosixPath(filename).suffix.lower()
    return suffix if _SUFFIX.fullmatch(suffix) else ""


def is_supported(filename: str) -> bool:
    """Whether the name alone makes the file worth reading: it has a known suffix, or none."""
    return _suffix(filename) in SUFFIXES or not _suffix(filename)


def is_picture(filename: str) -> bool:
    return _READERS.get(_suffix(filename)) == "picture"


def has_tables(filename: str) -> bool:
    """Whether `read_tables` takes a file of this name."""
    return _suffix(filename)[1:] in TABLE_SUFFIXES


def check_supported(filename: str) -> None:
    """Raise the error that `extract` would raise for this name. An unknown suffix passes: it may be text."""
    suffix = _suffix(filename)
    for suffixes, advice in _ADVICE.items():
        if suffix[1:] in suffixes.split():
            raise ExtractionError(f"The file type {suffix!r} is unsupported. {advice}")


def reader_name(filename: str) -> str:
    check_supported(filename)
    return _READERS.get(_suffix(filename), "unknown")
