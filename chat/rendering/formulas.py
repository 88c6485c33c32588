"""TeX formulas as MathML, which browsers draw themselves. What is not clearly a formula stays as typed."""

import re
from html import escape, unescape
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

LONGEST_FORMULA = 2000
MOST_LINES = 40

TAGS = {"math", "mi", "mn", "mo", "mtext", "mspace", "mrow", "mstyle", "mpadded", "mphantom", "menclose"}
TAGS |= {"mfrac", "msqrt", "mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover"}
TAGS |= {"mtable", "mtr", "mtd"}
# None of these sets a size, a colour or a link, so a formula cannot cover or imitate the page.
ATTRIBUTES = {"display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent", "columnalign"}
ATTRIBUTES |= {"movablelimits", "linethickness", "notation"}

_BODY = f"{{1,{LONGEST_FORMULA}}}?"
_DISPLAYED = re.compile(rf"\$\$([^$]{_BODY})\$\$|\\\[(?![0-9, ]+\\\])((?:[^\\]|\\[^\[]){_BODY})\\\]")
# Single dollars count only if they hug their formula and touch no word: "R$ 10" and "$5 or $6" are prices.
_INLINE = re.compile(
    rf"\\\(((?:[^\\]|\\[^(]){_BODY})\\\)|(?<![\w$])\$(?![\s,.;:)/])([^$`\n]{_BODY})(?<![\s(/:,-])\$(?![\w${{(])"
)
# Definitions can expand without bound.
_DEFINITION = re.compile(r"\\(?:\w?def|let|(?:re)?new\w+|Declare\w+)\b")


def inline_formula(state: StateInline, silent: bool) -> bool:
    place = (state.src, state.pos, state.posMax)
    if not (found := _DISPLAYED.match(*place) or _INLINE.match(*place)):
        return False
    if not silent:
        state.push("formula", "", 0).content = _markup(found)
    state.pos = found.end()
    return True


def block_formula(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """One that has its lines to itself. They might otherwise be read as a list or a heading."""
    begin = state.bMarks[start] + state.tShift[start]
    if state.is_code_block(start) or not state.src.startswith(("$$", "\\["), begin):
        return False
    text = state.getLines(start, min(end, start + MOST_LINES), state.blkIndent, False).lstrip()
    found = _DISPLAYED.match(text)
    if not found or text[found.end() :].partition("\n")[0].strip():
        return False
    if not silent:
        state.push("formula", "", 0).content = f"<p>{_markup(found)}</p>"
        state.line = start + found[0].count("\n") + 1
    return True


def _markup(found: re.Match[str]) -> str:
    # The converter knows `aligned` only by its other name, and would print a row's extra spacing.
    tex = re.sub(r"(?<=\\\\)\[[\d.]+\w\w\]", "", found[1] or found[2]).replace("{aligned}", "{align*}")
    if _DEFINITION.search(tex):
        return escape(found[0])
    try:
        formula = convert_to_element(tex, display="block" if found.re is _DISPLAYED else "inline")
    except Exception:  # Its errors have no common class, and some are not its own.
        return escape(found[0])
    return _serialised(formula)


def _serialised(formula: Element) -> str:
    # The converter's own serialiser unescapes the formula's text along with its character references.
    for element in formula.iter():
        element.text = element.text and unescape(element.text)
        element.attrib = {name: value for name, value in element.items() if name in ATTRIBUTES}
    return tostring(formula, encoding="unicode", short_empty_elements=False)
