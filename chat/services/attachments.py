"""Deleting attached files along with a chat or a draft. A file that a question still has is never deleted."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from chat.access import access_conversation
from chat.models import Message
from chat.services.asking import hold_questions
from greppa.accounts.actors import Actor
from memory.documents import delete_document, get_document
from memory.models import Document, Scope
from memory.scopes.access import ScopeRef, permitted


def own_files(*, actor: Actor, conversation_id: UUID | str) -> list[Document]:
    """The actor's own files that this conversation has, on any branch, and that no other one has."""
    conversation = access_conversation(actor, conversation_id)
    here = _attached_in(conversation.messages.all())
    elsewhere = Message.objects.filter(user=actor.user).exclude(conversation=conversation)
    ids = here - _attached_in(elsewhere) if here else set()
    kinds = (*Scope.PRIVATE_KINDS, Scope.Kind.TEMPORARY)
    scopes = permitted(actor).filter(kind__in=kinds).values("id")
    files = Document.objects.filter(scope__in=scopes, kind=Document.Kind.FILE, id__in=[id_ for _, id_ in ids])
    return [file for file in files.order_by("row") if (str(file.scope_id), str(file.id)) in ids]


@transaction.atomic
def discard_unsent(*, actor: Actor, scope: ScopeRef, document_id: UUID | str) -> None:
    """For a file that was taken out of a draft. It stays if another tab has sent the same draft."""
    document = get_document(actor, scope, document_id)
    actor.require_write()
    hold_questions(actor)
    if (str(document.scope_id), str(document.id)) not in _attached_in(
        Message.objects.filter(user=actor.user)
    ):
        delete_document(actor, document.scope_id, document.id)


def _attached_in(messages: QuerySet[Message]) -> set[tuple[str, str]]:
    lists = messages.exclude(attachments=[]).values_list("attachments", flat=True)
    return {(each["scope_id"], each["document_id"]) for attachments in lists for each in attachments}
