"""Small pieces that every page uses: `{% load ui %}`."""

from datetime import UTC, datetime

from django import template
from django.template.context import RequestContext
from django.utils.dateformat import format as format_date
from django.utils.html import format_html

register = template.Library()


@register.simple_tag
def icon(name: str) -> str:
    """One symbol of templates/ui/icons.html. It is decoration, so its control needs a label."""
    return format_html('<svg class="icon" aria-hidden="true"><use href="#i-{}"/></svg>', name)


@register.simple_tag
def when(moment: datetime, style: str = "date") -> str:
    """A "date" or a "time", which static/js/ui/times.js shows in the reader's own zone and language."""
    in_utc = format_date(moment.astimezone(UTC), "j M Y" if style == "date" else "j M Y, H:i T")
    return format_html('<time datetime="{}" data-style="{}">{}</time>', moment.isoformat(), style, in_utc)


@register.simple_tag(takes_context=True)
def nav_link(context: RequestContext, path: str, label: str, symbol: str, exact: bool = False) -> str:
    """A link that is marked as current on its page and, unless exact, on the pages below it."""
    here = context.request.path
    current = here == path if exact else here.startswith(path)
    return format_html(
        '<a class="nav-link" href="{}" aria-current="{}">{}<span>{}</span></a>',
        path,
        "page" if current else "false",
        icon(symbol),
        label,
    )
