"""JSON and JSON Lines. An object is a row: its values are named by path, and spelled as in the file."""

import json
import re
from collections.abc import Iterator
from typing import Any

from memory.extract.blocks import Block, Row
from memory.extract.limits import LABEL_CHARACTERS, MAX_NESTING
from memory.extract.readers.text import decode, unfenced
from memory.extract.results import ExtractionError, too_deep
from memory.extract.tables import table_blocks

# Objects become tuples of pairs, so a repeated key loses nothing.
_DECODER = json.JSONDecoder(
    object_pairs_hook=tuple, parse_float=str, parse_int=str, parse_constant=str, strict=False
)
_START = re.compile(r"[^\s\x1a\x1e\ufeff]")
# Hand-edited files have comments and trailing commas. Strings are matched to step over them.
_COMMENT = r"//[^\r\n]*+|/\*.*?\*/"
_EXTRAS = re.compile(rf'("(?:[^"\\]++|\\.)*+")|({_COMMENT})|,(?=(?:\s|{_COMMENT})*+[\]}}])', re.DOTALL)


def read(data: bytes) -> Iterator[Block]:
    comments: list[str] = []

    def blank(extra: re.Match[str]) -> str:
        if extra[2]:
            comments.append(extra[2])
        return extra[1] or re.sub(r"[^\n]", " ", extra[0])  # Errors keep their line and column.

    text = _EXTRAS.sub(blank, unfenced(decode(data)))
    at = 0
    while start := _START.search(text, at):
        try:
            value, at = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise ExtractionError(
                f"The file is damaged: it is not valid JSON at line {error.lineno}, column {error.colno} "
                f"({error.msg}). Correct it, or rename it to .txt to add it as text."
            ) from None
        yield from _blocks(value, "", 1)
    yield from comments


def _blocks(value: Any, path: str, depth: int) -> Iterator[Block]:
    if isinstance(value, list) and len(value) > 1 and all(map(_is_flat_list, value)):
        yield path
        yield from table_blocks([_scalar(cell) for cell in row] for row in value)
        return
    cells: list[tuple[str, str]] = []
    records: list[tuple[Any, str, int]] = []
    _flatten(value, path, depth, cells, records)
    if cells:
        yield Row(cells)
    for item in records:
        yield from _blocks(*item)


def _flatten(
    value: Any, path: str, depth: int, cells: list[tuple[str, str]], records: list[tuple[Any, str, int]]
) -> None:
    """Scalars join the row; items of a list, and the entries of a map of objects, are rows of their own."""
    if isinstance(value, tuple | list) and depth > MAX_NESTING:
        raise too_deep()
    if isinstance(value, tuple) and value:
        is_map = len(value) > 1 and all(isinstance(item, tuple) for _, item in value)
        for key, item in value:
            name = f"{path[-LABEL_CHARACTERS:]}.{key}" if path else key
            if is_map or (isinstance(item, list) and item and all(map(_is_flat_list, item))):
                records.append((item, name, depth + 1))
            else:
                _flatten(item, name, depth + 1, cells, records)
    elif isinstance(value, list) and not _is_flat_list(value):
        records.extend((item, path, depth + 1) for item in value)
    else:
        text = ", ".join(map(_scalar, value)) if isinstance(value, tuple | list) else _scalar(value)
        cells.append((path, text) if text.strip() else ("", path))


def _is_flat_list(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(item, tuple | list) for item in value)


def _scalar(value: str | bool | None) -> str:
    return value if isinstance(value, str) else json.dumps(value)
