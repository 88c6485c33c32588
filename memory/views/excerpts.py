"""The part of a text that shows why a search found it."""

import re

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

# About three lines of a list, the first match early in them.
LENGTH = 280
LEAD = 60

_EMPHASIS = re.compile(r"\*\*|`|^#+ ", re.MULTILINE)


def excerpt(text: str, query: str) -> SafeString:
    """HTML in which the query's words are marked where they begin a word."""
    text = _EMPHASIS.sub("", text)
    words = sorted((re.escape(word) for word in query.split()), key=len, reverse=True)
    pattern = re.compile(f"(?<![a-z])({'|'.join(words) or '(?!)'})", re.IGNORECASE)
    first = pattern.search(text)
    start = first.start() - LEAD if first and first.end() > LENGTH - LEAD else 0
    start = max(start, 0)
    shown = ("…" if start else "") + text[start : start + LENGTH] + ("…" if text[start + LENGTH :] else "")
    parts = enumerate(pattern.split(shown))
    return SafeString("".join(format_html("<mark>{}</mark>", p) if i % 2 else escape(p) for i, p in parts))
