"""A conversation stays on its model through a rename, and is told when it has moved to another."""

from datetime import datetime
from typing import Any

from django.dispatch import receiver

from chat.models import Conversation, Message, Project
from greppa.base.database import first_row
from greppa.providers.catalog import available_models
from greppa.providers.signals import model_renamed
from greppa.providers.spec import ModelSpec

# Imported answers and those of earlier releases have only a name. One that code wrote has no model.
_LAST_WRITER = """
    SELECT model, served_by FROM chat_message
    WHERE conversation_id = %s AND created_at < coalesce(%s::timestamptz, 'infinity') AND role = 'assistant'
        AND model <> '' AND (served_by <> '' OR usage IS NOT NULL OR trace = '{}')
    ORDER BY created_at DESC LIMIT 1
"""


@receiver(model_renamed)
def follow_rename(old: str, new: str, **signal: Any) -> None:
    Conversation.objects.filter(model=old).update(model=new)
    Project.objects.filter(model=old).update(model=new)
    Message.objects.filter(model=old).update(model=new)


def warnings(answer: Message, model: ModelSpec) -> list[dict[str, str]]:
    """One warning if this answer has another model than the last, unless the user chose that."""
    if not (cause := _cause(answer.conversation, model, before=answer.created_at)):
        return []
    message = f"{cause} {model.name} was asked, so its provider has been sent this conversation."
    return [{"code": "model_changed", "message": message}]


def forewarning(conversation: Conversation, model: ModelSpec) -> str:
    """What to say before a question goes to `model`. It is empty unless that is a move of the same kind."""
    if conversation.model not in ("", model.name):
        cause = _withdrawn(conversation.model)
    else:
        cause = _cause(conversation, model)
    return cause and f"{cause} Your next message sends this chat to {model.name}, unless you choose another."


def _cause(conversation: Conversation, model: ModelSpec, *, before: datetime | None = None) -> str:
    if (last := first_row(_LAST_WRITER, conversation.id, before)) is None:
        return ""
    name, served_by = last
    if served_by == model.served_by:
        return ""
    if name == model.name:
        moved = f"{model.name} now stands for another server or model than it did for the last answer."
        return moved if served_by else ""
    if all(offered.name != name for offered in available_models()):
        return _withdrawn(name)
    if not conversation.model:
        return f"The default model is now {model.name}, in place of {name}."
    return ""


def _withdrawn(name: str) -> str:
    return f"{name} is not offered here."
