"""Stored pages as sources: who may see them, the hits that cite them, and saving one to memory."""

import io
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from uuid import UUID

from django.db.models import QuerySet
from django.dispatch import receiver

from chat.access import permitted_conversations
from chat.web.links import site_of
from chat.web.models import WebPage
from greppa.accounts.actors import Actor
from greppa.base.errors import BadRequest
from greppa.base.text import existing, parse_id
from memory.documents import Upload, add_file
from memory.extract.passages import label
from memory.models import Document
from memory.recall.hits import WEB, WEB_SCOPE, HitJson
from memory.recall.references import Reference, web_hits_wanted
from memory.scopes.access import allows, permitted, permitted_among

# Leaves room for the site's name in a file's name.
_NAME_CHARACTERS = 100
# Markdown has six levels of heading, and a saved page's start at the second.
_HEADING_LEVELS = 5


def permitted_pages(actor: Actor) -> QuerySet[WebPage]:
    return WebPage.objects.filter(conversation__in=permitted_conversations(actor))


def access_page(actor: Actor, key: UUID | str) -> WebPage:
    return existing(permitted_pages(actor).filter(key=parse_id(key, name="page")).first(), "page")


def hits_of(page: WebPage) -> list[HitJson]:
    """Its passages, in the shape of those from memory."""
    shared = {
        "scope_id": WEB_SCOPE,
        "scope_name": site_of(page.url),
        "document_id": str(page.key),
        "kind": WEB,
        "title": page.title,
        "filename": "",
        "url": page.url,
        "excerpt_only": page.kind == WebPage.Kind.RESULT,
        "speaker": None,
        "at": page.read_at.isoformat(),
        "origin": None,
        "score": 0.0,
        "available": True,
    }
    return [
        {"id": f"{page.key}.{position + 1}", "position": position, **shared, **passage}
        for position, passage in enumerate(page.passages)
    ]


def keys_in(references: Collection[Reference]) -> list[UUID]:
    """Of the pages that they cite, in order."""
    keys = []
    for each in references:
        if each.get("scope_id") == WEB_SCOPE:
            with suppress(ValueError):  # An imported reference may hold any text.
                keys.append(UUID(str(each.get("document_id"))))
    return list(dict.fromkeys(keys))


@receiver(web_hits_wanted)
def cited_hits(*, actor: Actor, references: Sequence[Reference], **_: object) -> list[HitJson]:
    pages = list(permitted_pages(actor).filter(key__in=keys_in(references)))
    saved, wanted = saved_documents(actor, pages), {each["id"] for each in references}
    return [
        hit | {"saved": page.saved_as in saved}
        for page in pages
        for hit in hits_of(page)
        if hit["id"] in wanted
    ]


def saved_documents(actor: Actor, pages: Sequence[WebPage]) -> dict[UUID | None, Document]:
    """Those that are still in memory, by their ids."""
    ids = [page.saved_as for page in pages if page.saved_as]
    if not ids:
        return {}
    found = Document.objects.filter(scope__in=permitted(actor).values("id"), id__in=ids)
    return {document.id: document for document in found}


def save_page(actor: Actor, key: UUID | str, scope: str | None = None) -> Upload:
    """Adds the text that was read as a Markdown file: by default to the chat's project, if one may."""
    page = access_page(actor, key)
    if page.kind == WebPage.Kind.RESULT:
        raise BadRequest("Only a search engine's excerpt of this page was read. Send its link in a message.")
    name = " ".join(re.sub(r"[\\/]", " ", page.title).split())[:_NAME_CHARACTERS]
    upload = add_file(
        actor,
        scope or _default_scope(actor, page.conversation.project_id),
        file=io.BytesIO("\n\n".join(_markdown(page)).encode()),
        filename=f"{name} ({site_of(page.url)[:_NAME_CHARACTERS]}).md",
        title=page.title,
        at=page.read_at,
    )
    permitted_pages(actor).filter(key=page.key).update(saved_as=upload.document.id)
    return upload


def _default_scope(actor: Actor, project_id: UUID | None) -> UUID | str:
    """Where the chat's attachments go too."""
    projects = permitted_among(actor, [project_id]) if project_id else []
    return next((project.id for project in projects if allows(actor, project, "write")), "me")


def _markdown(page: WebPage) -> Iterator[str]:
    yield " ".join([f"Saved from the web page <{page.url}>.", *page.warnings])
    before: dict[str, str | int] = {}
    for passage in page.passages:
        locator = passage["locator"]
        is_new = locator.get("heading") != before.get("heading")
        headings, text = _opening(passage["text"], locator.get("heading"), _HEADING_LEVELS if is_new else 1)
        if headings:
            headings[-1] = place_of(locator | {"heading": headings[-1]})
        elif place_of(locator) not in ("", place_of(before)):
            headings = [place_of(locator)]
        yield from (f"{'#' * level} {heading}" for level, heading in enumerate(headings, start=2))
        yield text
        before = locator


def _opening(text: str, heading: str | int | None, most: int) -> tuple[list[str], str]:
    """The headings that a passage opens with, and the rest. Its section's own follows those above it."""
    lines, rest = [], text
    for _ in range(most):
        line, _break, rest = rest.lstrip("\n").partition("\n")
        lines.append(line)
        if label(line) == heading:
            return lines, rest.lstrip("\n")
    return [], text


def place_of(locator: dict[str, str | int]) -> str:
    """Where in its page a passage is, such as "Page 2, Terms"."""
    page = locator.get("page")
    parts = (locator.get("file"), page and f"Page {page}", locator.get("sheet"), locator.get("heading"))
    return ", ".join(str(part) for part in parts if part)
