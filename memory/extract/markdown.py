"""Markdown's headings, tables and code fences, in one pass. Everything else stays as it was typed.

A full parser needs about a second a megabyte, mostly for inline markup, which a passage keeps anyway.
"""

import re
from collections.abc import Iterator

from memory.extract.blocks import Block, Heading, Title
from memory.extract.passages import clean
from memory.extract.tables import table_blocks

_FRONT_MATTER = re.compile(r"---[ \t]*\n((?:[\w-]+:.*\n)(?:.*\n){0,200}?)---[ \t]*(?:\n|\Z)")
_TITLE = re.compile(r"^title:(.+)", re.MULTILINE)
_FENCE = re.compile(r"\s*+(`{3,}+(?!.*`)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})\s++(.+)")
_UNDERLINE = re.compile(r" {0,3}(={2,}+|-{2,}+)\s*")
_TABLE_RULE = re.compile(r"\s*+:?-++:?\s*")
_PIPE = re.compile(r"(?<!\\)\|")


def markdown_blocks(text: str) -> Iterator[Block]:
    text = clean(text)
    if front := _FRONT_MATTER.match(text):
        if title := _TITLE.search(front[1]):
            yield Title(title[1].strip(" \"'"))
        yield front[1]
        text = text[front.end() :]
    lines = text.split("\n")
    start = at = 0  # The open paragraph is lines[start:at].
    while at < len(lines):
        line = lines[at]
        end = at + 1
        blocks: list[Block] = []
        if fence := _FENCE.match(line):
            while end < len(lines) and not lines[end].lstrip().startswith(fence[1]):
                end += 1
            end += 1
            blocks = ["\n".join(lines[at:end])]
        elif heading := _HEADING.match(line):
            blocks = [Heading(_without_closing_hashes(heading[2]), len(heading[1]))]
        elif end < len(lines) and "|" in line and _is_table_rule(lines[end]):
            while end < len(lines) and "|" in lines[end] and not _HEADING.match(lines[end]):
                end += 1
            blocks = list(table_blocks(map(_cells, [line, *lines[at + 2 : end]]), header=True))
        elif at == start and line[:1].isalnum() and end < len(lines) and _UNDERLINE.fullmatch(lines[end]):
            blocks = [Heading(line, 1 if "=" in lines[end] else 2)]
            end += 1
        elif line.strip():
            at = end
            continue
        yield "\n".join(lines[start:at])
        yield from blocks
        start = at = end
    yield "\n".join(lines[start:])


def _without_closing_hashes(heading: str) -> str:
    bare = heading.rstrip().rstrip("#")
    return bare if bare.endswith(" ") else heading


def _is_table_rule(line: str) -> bool:
    return "|" in line and all(_TABLE_RULE.fullmatch(cell) for cell in _cells(line))


def _cells(line: str) -> list[str]:
    cells = _PIPE.split(line.strip().removeprefix("|"))
    if len(cells) > 1 and not cells[-1]:
        cells.pop()
    return [cell.replace("\\|", "|") for cell in cells]
