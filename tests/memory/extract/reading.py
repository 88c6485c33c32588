"""Reads files in this process, which is quicker than `extract` and gives the same passages."""

import io
import zipfile
from pathlib import Path

from memory.extract.child import parse
from memory.extract.formats import reader_name

SAMPLES = Path(__file__).parents[2] / "samples"


def read(data, filename):
    return parse(data.encode() if isinstance(data, str) else data, reader_name(filename))


def lines(data, filename):
    return [line for passage in read(data, filename).passages for line in passage.text.split("\n") if line]


def locator_of(extracted, text):
    (locator,) = [passage.locator for passage in extracted.passages if text in passage.text]
    return locator


def saved(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def zipped(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
