"""Hits in templates: `{% load memory_pages %}`."""

from django import template
from django.utils.text import Truncator

from memory.hits import Hit
from memory.views.excerpts import excerpt
from memory.views.links import source_url

register = template.Library()
register.filter(excerpt)
register.filter(source_url)


@register.filter
def source_title(hit: Hit) -> str:
    """What has no title of its own goes by its first words."""
    return str(Truncator(hit["text"]).chars(60) if hit["title"].lower() == hit["kind"] else hit["title"])


@register.filter
def place(hit: Hit) -> str:
    """Where in its document a passage is, such as "Page 2 · Terms"."""
    locator = hit["locator"]
    page = locator.get("page")
    return " · ".join(filter(None, [page and f"Page {page}", locator.get("sheet"), locator.get("heading")]))
