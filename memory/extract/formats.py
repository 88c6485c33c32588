"""Which reader a file's name selects. Nothing here looks at content, so it is cheap anywhere."""

from pathlib import PurePosixPath

from memory.extract.results import ExtractionError

# Module of memory.extract.readers, and the suffixes that it reads.
_SUFFIXES_BY_READER = {
    "markdown": "md markdown mdown mkd mdx qmd rmd",
    "html": "html htm xhtml",
    "pdf": "pdf",
    "docx": "docx docm dotx",
    "pptx": "pptx pptm ppsx potx",
    "xlsx": "xlsx xlsm xltx",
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

_ADVICE = {
    "doc": "It is the old Word format: save it as .docx.",
    "xls": "It is the old Excel format: save it as .xlsx.",
    "ppt pps": "It is the old PowerPoint format: save it as .pptx.",
    "odt rtf pages": "Save it as .docx or PDF.",
    "ods xlsb numbers": "Save it as .xlsx or CSV.",
    "odp key": "Save it as .pptx or PDF.",
    "mobi azw azw3": "Convert it to EPUB.",
    "zip gz tgz tar bz2 xz 7z rar": "It is an archive: unpack it and add the files inside.",
    "png jpg jpeg gif webp heic tif tiff bmp": "It is an image: run OCR on it and add the text.",
}
_GENERAL_ADVICE = "Save it as text, Markdown, HTML, PDF, DOCX, PPTX, XLSX, CSV, EPUB or JSON."


def is_supported(filename: str) -> bool:
    """A name without a suffix, such as README, is taken for text."""
    suffix = PurePosixPath(filename).suffix.lower()
    return not suffix or suffix in SUFFIXES


def check_supported(filename: str) -> None:
    """Raise the error that `extract` would raise for this name."""
    if not is_supported(filename):
        suffix = PurePosixPath(filename).suffix.lower()
        advice = next((text for key, text in _ADVICE.items() if suffix[1:] in key.split()), _GENERAL_ADVICE)
        raise ExtractionError(f"The file type {suffix[:20]!r} is unsupported. {advice}")


def reader_name(filename: str) -> str:
    check_supported(filename)
    return _READERS.get(PurePosixPath(filename).suffix.lower(), "text")
