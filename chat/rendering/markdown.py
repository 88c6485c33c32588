"""Markdown to HTML: one renderer for live and stored answers.

Whatever the text, and wherever it is cut, the result runs nothing and fetches nothing: raw HTML and images
are off, links lead only to web and mail addresses, and a sanitiser checks the renderer's own output.
"""

import re
from collections.abc import Iterator, Sequence
from html import escape

import nh3
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_all_lexers, get_lexer_by_name
from selectolax.lexbor import LexborHTMLParser

from chat.rendering import formulas

# Highlighting costs far more than parsing, and a live answer is rendered several times a second.
LONGEST_HIGHLIGHTED = 30_000

_LANGUAGES = {alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases}
_FORMATTER: HtmlFormatter[str] = HtmlFormatter(nowrap=True, classprefix="t-")
_LINKABLE = re.compile(r"https?://|mailto:", re.IGNORECASE)
# A citation such as [1] or [1, 3], or a bare address without the punctuation that follows it.
_REFERENCE = re.compile(
    r"\[(?P<numbers>[0-9]{1,3}(?:, ?[0-9]{1,3})*)\]"
    r"|(?P<address>https?://(?:[\w#$%&*+,./:;=?@~-]|\(\w*\))*(?:[\w#/=-]|\(\w*\)))"
)
# The page has the first two levels of heading, so an answer's start below them.
_HEADINGS = {"h1": "h3", "h2": "h3", "h3": "h4", "h4": "h5", "h5": "h6", "h6": "h6"}

_SANITISER = nh3.Cleaner(
    tags={"a", "blockquote", "br", "code", "div", "em", "hr", "li", "ol", "p", "pre", "s", "span", "strong"}
    | {"ul", "table", "thead", "tbody", "tr", "th", "td", *_HEADINGS.values(), *formulas.TAGS},
    attributes={
        "*": {"class"},
        "a": {"href", "target", "aria-label"},
        "div": {"tabindex"},
        "ol": {"start"},
        "pre": {"tabindex", "data-copied"},
        **dict.fromkeys(formulas.TAGS, formulas.ATTRIBUTES),
    },
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer",
)
# Added after sanitising, so that no text can yield a control. Text cannot spell the slot: its < is escaped.
_COPY_SLOT = '<span class="copy-slot"></span>'
_COPY_BUTTON = (
    '<button class="icon-button" data-copy aria-label="Copy the code">'
    '<svg class="icon" aria-hidden="true"><use href="#i-copy"/></svg></button>'
)


def render(text: str, *, citations: Sequence[str] = ()) -> SafeString:
    """`[1]` in the text links to the first of `citations`; a number past them stays text."""
    html = _SANITISER.clean(_markdown.render(text, {"citations": citations}))
    return SafeString(html.replace(_COPY_SLOT, _COPY_BUTTON))


def plain(text: str) -> str:
    """A sentence of an answer, without its markup and its citations."""
    return LexborHTMLParser(render(re.sub(r" ?\[[0-9, ]+\]", "", text))).text().strip()


def cited_numbers(text: str) -> set[int]:
    return {number for found in _REFERENCE.finditer(text) for number in _numbers(found)}


def _numbers(reference: re.Match[str]) -> list[int]:
    return [int(number) for number in reference["numbers"].split(",")] if reference["numbers"] else []


def _decorate(state: StateCore) -> None:
    for token in state.tokens:
        token.tag = _HEADINGS.get(token.tag, token.tag)
        # A cell's alignment comes as an inline style, which the content security policy forbids.
        if style := token.attrs.pop("style", None):
            token.attrs["class"] = str(style).replace("text-align:", "align-")
        if token.children:
            token.children = list(_with_references(token.children, state.env["citations"]))


def _with_references(tokens: list[Token], citations: Sequence[str]) -> Iterator[Token]:
    in_link = False
    for token in tokens:
        if token.type == "link_open":
            token.attrs = {"href": token.attrs["href"], "target": "_blank"}
        in_link = token.type == "link_open" or (in_link and token.type != "link_close")
        if token.type == "text" and not in_link:
            yield Token("html_inline", "", 0, content="".join(_linked(token.content, citations)))
        else:
            yield token


def _linked(text: str, citations: Sequence[str]) -> Iterator[str]:
    position = 0
    for found in _REFERENCE.finditer(text):
        numbers = _numbers(found)
        if not all(1 <= number <= len(citations) for number in numbers):
            continue
        yield escape(text[position : found.start()])
        position = found.end()
        if found["address"]:
            yield f'<a href="{escape(found[0])}" target="_blank">{escape(found[0])}</a>'
        for number in numbers:
            url = escape(citations[number - 1])
            yield f'<a class="citation" href="{url}" aria-label="Source {number}">{number}</a>'
    yield escape(text[position:])


def _code(self: RendererHTML, tokens: Sequence[Token], at: int, options: OptionsDict, env: EnvType) -> str:
    code = tokens[at].content.removesuffix("\n")
    language = tokens[at].info.strip().partition(" ")[0]
    if language.lower() in _LANGUAGES and len(code) <= LONGEST_HIGHLIGHTED:
        lexer = get_lexer_by_name(language, stripnl=False)
        body = highlight(code, lexer, _FORMATTER).removesuffix("\n")
    else:
        body = escape(code)
    return (
        f'<div class="code"><div class="code-head"><span>{escape(language)}</span>{_COPY_SLOT}</div>'
        f'<pre tabindex="0" data-copied><code>{body}</code></pre></div>\n'
    )


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_LINKABLE.match(url))


# Link definitions are off as well: they would swallow a line such as "[1]: Handbook".
_markdown = _Markdown("js-default", {"html": False, "breaks": True, "maxNesting": 40})
_markdown.disable(["image", "reference"])
_markdown.core.ruler.before("text_join", "decorate", _decorate)
_markdown.inline.ruler.before("escape", "formula", formulas.inline_formula)
_markdown.block.ruler.before("fence", "formula", formulas.block_formula, {"alt": ["paragraph"]})
_markdown.add_render_rule("formula", lambda self, tokens, at, *_: tokens[at].content)
_markdown.add_render_rule("fence", _code)
_markdown.add_render_rule("code_block", _code)
_markdown.add_render_rule("table_open", lambda *_: '<div class="table-scroller" tabindex="0"><table>')
_markdown.add_render_rule("table_close", lambda *_: "</table></div>\n")
