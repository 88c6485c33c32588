"""Lists of conversations: the recent ones in the sidebar, and the page that searches them all."""

from datetime import date
from itertools import groupby
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db.models import Window
from django.db.models.functions import RowNumber
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from chat.access import permitted_conversations, permitted_projects
from chat.models import Conversation, Project
from chat.services import reminders
from chat.services.conversations import list_conversations
from chat.services.searching import Search
from greppa.accounts.actors import Actor
from greppa.accounts.authentication import actor_page
from greppa.base.paging import LARGEST_PAGE
from memory.recall.importing import is_importing
from memory.views.excerpts import excerpt

# Each heading holds the conversations that were last used up to this many days ago.
_AGES = (("Today", 0), ("Yesterday", 1), ("Previous 7 days", 7), ("Previous 30 days", 30))
# The sidebar has room for the projects that were last used, and the latest chats of each.
SHOWN_PROJECTS = 6
CHATS_OF_EACH = 3


def sidebar(actor: Actor) -> dict[str, Any]:
    """The context of chat/recent.html."""
    zone = ZoneInfo(actor.user.time_zone)
    today = timezone.localdate(timezone=zone)
    pinned = list_conversations(actor=actor, pinned=True, limit=LARGEST_PAGE)
    projects = permitted_projects(actor)
    others = list_conversations(actor=actor, pinned=False, outside=[project.pk for project in projects])
    by_age = groupby(others.items, lambda each: _age(each.updated_at.astimezone(zone).date(), today))
    groups = [("Pinned", pinned.items), *((age, list(group)) for age, group in by_age)]
    return {
        "projects": _with_chats(actor, projects),
        "more_projects": len(projects) > SHOWN_PROJECTS,
        "groups": [group for group in groups if group[1]],
        "more": pinned.next or others.next,
    }


def _with_chats(actor: Actor, projects: list[Project]) -> list[tuple[Project, list[Conversation]]]:
    by_id = {project.pk: project for project in projects}
    chats = permitted_conversations(actor).filter(project__in=by_id, archived=False, pinned=False)
    place = Window(RowNumber(), partition_by="project", order_by="-updated_at")
    latest = list(chats.annotate(place=place).filter(place__lte=CHATS_OF_EACH).order_by("-updated_at"))
    used = [by_id[chat.project_id] for chat in latest if chat.project_id]
    shown = list(dict.fromkeys([*used, *projects]))[:SHOWN_PROJECTS]
    return [(project, [chat for chat in latest if chat.project_id == project.pk]) for project in shown]


def _age(day: date, today: date) -> str:
    return next((heading for heading, days in _AGES if (today - day).days <= days), "Older")


@actor_page
def recent(request: HttpRequest, actor: Actor) -> HttpResponse:
    return render(request, "chat/recent.html", sidebar(actor))


@actor_page
def search(request: HttpRequest, actor: Actor) -> HttpResponse:
    query, archived = request.GET.get("q", "").strip(), "archived" in request.GET
    cursor = request.GET.get("cursor")
    page = list_conversations(
        actor=actor, query=query, archived=archived or None, with_archived=True, cursor=cursor
    )
    matches = Search(actor, query).best_matches([each.id for each in page.items]) if query else {}
    found = [
        (conversation, match, match and excerpt(match.text, query))
        for conversation in page.items
        for match in [matches.get(conversation.id)]
    ]
    context = {"query": query, "archived": archived, "found": found, "next": page.next}
    return render(request, "chat/search.html", context | {"importing": is_importing(actor.user.pk)})


@actor_page
def deleting(request: HttpRequest, actor: Actor, conversation_id: UUID) -> HttpResponse:
    """What the dialog that deletes a chat says of its reminders."""
    return render(request, "chat/deleting.html", {"at_stake": reminders.of_chat(actor, conversation_id)})
