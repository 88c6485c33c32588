"""One document: reading it at a passage, editing a note, and deleting."""

from functools import partial
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from greppa.accounts.authentication import page_actor
from greppa.base.errors import BadRequest
from greppa.base.paging import DEFAULT_PAGE
from memory import documents
from memory.access import access_scope, allows
from memory.models import Document, Scope
from memory.views.forms import NoteForm, saved


@login_required
@never_cache
def show(request: HttpRequest, ref: str, document_id: UUID) -> HttpResponse:
    actor = page_actor(request)
    cited = request.GET.get("passage")
    try:
        offset = int(request.GET.get("from", 0))
    except ValueError:
        raise BadRequest("`from` must be the number of a passage.") from None
    excerpt = documents.read_passages(actor, ref, document_id, around=cited, offset=offset)
    document = excerpt.document
    whole = document.kind == Document.Kind.NOTE and not cited and not offset
    context = {
        "document": document,
        "may_write": allows(actor, document.scope, "write"),
        "own_chat": document.origin and document.scope.kind == Scope.Kind.PERSONAL,
        "note": documents.note_text(actor, ref, document_id) if whole else None,
        "excerpt": excerpt,
        "previous": max(0, excerpt.offset - DEFAULT_PAGE),
        "cited": cited,
        "moved": cited and all(passage["id"] != cited for passage in excerpt.passages),
    }
    return render(request, "memory/document.html", context)


@login_required
@never_cache
def edit(request: HttpRequest, ref: str, document_id: UUID) -> HttpResponse:
    actor = page_actor(request)
    note = documents.get_document(actor, access_scope(actor, ref, "write").id, document_id)
    initial = {"title": note.title, "text": documents.note_text(actor, ref, document_id)}
    form = NoteForm(request.POST or None, initial=initial)
    if saved(form, partial(documents.edit_note, actor, ref, document_id)):
        return redirect("memory:scope", ref)
    return render(request, "memory/edit_note.html", {"document": note, "form": form})


@login_required
@require_POST
def delete(request: HttpRequest, ref: str, document_id: UUID) -> HttpResponse:
    actor = page_actor(request)
    document = documents.get_document(actor, ref, document_id)
    documents.delete_document(actor, ref, document_id)
    messages.success(request, "Deleted. No search or answer will use it again.")
    tab = "memory:chats" if document.origin else "memory:scope"
    query = {"turns": ""} if document.kind == Document.Kind.EXCHANGE else None
    return redirect(reverse(tab, args=[ref], query=query))
