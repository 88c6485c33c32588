"""Walks along a conversation's tree. Each costs the steps that it takes, not the conversation's length."""

from collections import defaultdict
from uuid import UUID

from django.db import connection
from django.db.models import Q

from chat.models import PASSED_ON, Conversation, Message

_UP = """
WITH RECURSIVE branch AS (
    SELECT id, parent_id, 1 AS steps FROM chat_message WHERE id = %s AND conversation_id = %s
    UNION ALL
    SELECT m.id, m.parent_id, steps + 1 FROM chat_message m JOIN branch ON m.id = branch.parent_id
    WHERE steps < %s
)
SELECT {columns} FROM branch JOIN chat_message USING (id) ORDER BY steps DESC
"""
_WHOLE = _UP.format(columns="chat_message.*")

# A trace lists the turns before its own, so the traces of a branch grow with the square of its length.
_BULKY = ("trace", "claims", "reasoning")
_LIGHT = ", ".join(f"chat_message.{each.column}" for each in Message._meta.fields if each.name not in _BULKY)
_PARTS = ", ".join(f"{name} jsonb" for name in PASSED_ON)
_BRIEF = _UP.format(
    columns=f"{_LIGHT}, (SELECT to_json(part) FROM jsonb_to_record(trace) AS part({_PARTS})) AS passed_on"
)

_DOWN = """
WITH RECURSIVE branch AS (
    SELECT %s::uuid AS id, 1 AS steps
    UNION ALL
    SELECT (
        SELECT m.id FROM chat_message m WHERE m.parent_id = branch.id
        ORDER BY chosen DESC, created_at DESC LIMIT 1
    ), steps + 1
    FROM branch WHERE id IS NOT NULL AND steps <= %s
)
SELECT id FROM branch WHERE id IS NOT NULL ORDER BY steps DESC LIMIT 1
"""

_REMEMBER = """
WITH RECURSIVE branch AS (
    SELECT id, parent_id FROM chat_message WHERE id = %s
    UNION ALL
    SELECT m.id, m.parent_id FROM chat_message m JOIN branch ON m.id = branch.parent_id
)
UPDATE chat_message AS version SET chosen = NOT version.chosen FROM branch
WHERE version.parent_id = branch.parent_id AND version.chosen <> (version.id = branch.id)
    AND EXISTS (SELECT FROM chat_message m WHERE m.parent_id = branch.parent_id AND m.id <> branch.id)
"""

# Most chats have no attachment, and the index of those that do spares them the walk.
_ATTACHING = """
WITH RECURSIVE branch AS (
    SELECT id, parent_id, attachments, 1 AS steps FROM chat_message WHERE id = %s AND EXISTS (
        SELECT FROM chat_message WHERE user_id = %s AND conversation_id = %s AND NOT attachments = '[]'
    )
    UNION ALL
    SELECT m.id, m.parent_id, m.attachments, steps + 1 FROM chat_message m
    JOIN branch ON m.id = branch.parent_id
)
SELECT id, attachments FROM branch WHERE attachments <> '[]' ORDER BY steps DESC
"""


def branch_ending_at(message_id: UUID | None, conversation_id: UUID, *, limit: int) -> list[Message]:
    """The last `limit` messages up to and including this one, oldest first."""
    return list(Message.objects.raw(_WHOLE, [message_id, conversation_id, limit])) if message_id else []


def ancestors(message: Message, *, limit: int) -> list[Message]:
    """The last `limit` messages before this one on its branch, oldest first.

    They come with `passed_on`. Reading the whole trace, the claims or the reasoning of one takes a query.
    """
    arguments = [message.parent_id, message.conversation_id, limit]
    return list(Message.objects.raw(_BRIEF, arguments)) if message.parent_id else []


def attaching_before(message: Message) -> list[Message]:
    """All the questions before this message on its branch that have attachments, oldest first."""
    arguments = [message.parent_id, message.user_id, message.conversation_id]
    return list(Message.objects.raw(_ATTACHING, arguments)) if message.parent_id else []


def remember_choices(conversation_id: UUID) -> None:
    """Notes the version that shows at each fork. Call it in the transaction that shows another branch."""
    conversations = Conversation.objects.select_for_update(no_key=True).filter(id=conversation_id)
    leaf_id = conversations.values_list("leaf", flat=True).first()
    with connection.cursor() as cursor:
        cursor.execute(_REMEMBER, [leaf_id])


def leaf_below(message: Message, *, within: int = 2**31 - 1) -> UUID:
    """The end of the branch through this message, at most `within` steps on.

    At each fork it takes the version that was last shown there, or else the newest.
    """
    return Message.objects.raw(_DOWN, [message.id, within])[0].id


def siblings(messages: list[Message]) -> dict[UUID, list[UUID]]:
    """For each message of one conversation, its alternatives, itself included, oldest first."""
    if not messages:
        return {}
    parents = Q(parent__in=[m.parent_id for m in messages])
    if any(m.parent_id is None for m in messages):
        parents |= Q(parent=None, conversation=messages[0].conversation_id)
    children = defaultdict(list)
    for id_, parent_id in Message.objects.filter(parents).order_by("created_at").values_list("id", "parent"):
        children[parent_id].append(id_)
    return {m.id: children[m.parent_id] for m in messages}
