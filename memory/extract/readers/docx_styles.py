"""What a Word paragraph shows without holding it as text: its heading level and its automatic number."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from memory.extract.readers.archive import Archive, attribute

# Built-in styles have these names in every language's Word.
_HEADING_STYLE = re.compile(r"heading ?([1-9])|title", re.IGNORECASE)
_BODY_OUTLINE = "9"
_COUNTER = re.compile(r"%([1-9])")
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN_TENS = ("", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc")


def setting(element: Element | None, path: str) -> str:
    child = None if element is None else element.find("/".join("{*}" + name for name in path.split("/")))
    return attribute(child, "val")


class Styles:
    def __init__(self, archive: Archive, part: str) -> None:
        roots = [archive.xml(linked) for linked in archive.linked(part, "styles", "numbering")]

        def by(key: str, name: str) -> dict[str, Element]:
            return {attribute(item, key): item for root in roots for item in root.iterfind("{*}" + name)}

        self._styles = by("styleId", "style")
        self._lists = by("numId", "num")
        self._schemes = by("abstractNumId", "abstractNum")
        self._counters: dict[str, dict[int, int]] = {}  # By scheme, then by level.
        self._started: set[str] = set()

    def heading_level(self, paragraph: Element) -> int | None:
        """0 for the document's title, None for body text."""
        for element in self._lineage(paragraph):
            if outline := setting(element, "pPr/outlineLvl"):
                return None if outline == _BODY_OUTLINE else int(outline) + 1
            if style := _HEADING_STYLE.fullmatch(setting(element, "name")):
                return int(style[1] or 0)
        return None

    def next_number(self, paragraph: Element) -> str:
        """Such as "4.2 ", by which people cite a clause. Call it once for each paragraph, in order."""
        key = self._inherited(paragraph, "pPr/numPr/numId")
        scheme = setting(self._lists.get(key), "abstractNumId")
        if scheme not in self._schemes:
            return ""
        levels = {int(attribute(level, "ilvl")): level for level in self._schemes[scheme].iterfind("{*}lvl")}
        depth = int(self._inherited(paragraph, "pPr/numPr/ilvl") or 0)
        if setting(levels.get(depth), "numFmt") == "bullet":
            return "- "
        counters = {level: n for level, n in self._counters.get(scheme, {}).items() if level <= depth}
        first = int(setting(levels.get(depth), "start") or 1)
        counters[depth] = counters.get(depth, first - 1) + 1
        if key not in self._started and (restart := setting(self._lists[key], "lvlOverride/startOverride")):
            counters[depth] = int(restart)
        self._started.add(key)
        self._counters[scheme] = counters

        def spell(counter: re.Match[str]) -> str:
            level = int(counter[1]) - 1
            number = counters.get(level, int(setting(levels.get(level), "start") or 1))
            return _numeral(number, setting(levels.get(level), "numFmt"))

        return (_COUNTER.sub(spell, setting(levels.get(depth), "lvlText")) + " ").lstrip()

    def _inherited(self, paragraph: Element, path: str) -> str:
        return next(filter(None, (setting(element, path) for element in self._lineage(paragraph))), "")

    def _lineage(self, paragraph: Element) -> Iterator[Element]:
        yield paragraph
        key = setting(paragraph, "pPr/pStyle")
        seen = set()  # Styles may inherit in a circle.
        while key in self._styles and key not in seen:
            seen.add(key)
            yield self._styles[key]
            key = setting(self._styles[key], "basedOn")


def _numeral(number: int, kind: str) -> str:
    text = "" if kind == "none" else str(number)
    if kind.endswith("Letter") and 0 < number <= 26:
        text = chr(ord("a") + number - 1)
    elif kind.endswith("Roman") and 0 < number < 100:
        text = _ROMAN_TENS[number // 10] + _ROMAN_UNITS[number % 10]
    return text.upper() if kind.startswith("upper") else text
