"""The chat's part in templates: `{% load chat_pages %}`."""

from typing import Any

from django import template

from chat.rendering import plain
from chat.views.listing import sidebar
from greppa.accounts.actors import Actor
from greppa.accounts.models import User

register = template.Library()
register.filter(plain)


@register.inclusion_tag("chat/recent.html")
def recent_conversations(user: User) -> dict[str, Any]:
    return sidebar(Actor(user))
