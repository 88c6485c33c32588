"""What is read for facts: something that the user wrote, with what was said before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from chat.branches import ancestors
from chat.models import Message, Role
from memory.models import Scope

# Enough to see that a role play or a translation exercise has begun.
EARLIER_MESSAGES = 11
EARLIER_CHARACTERS = 250


@dataclass(frozen=True)
class TurnToRead:
    # A turn is read once, and its facts' ids come from this.
    id: str
    # The user's own message: the only place that a quote may come from.
    text: str
    at: datetime
    # What the assistant or someone else said just before. It explains "the second one", and is no evidence.
    before: str = ""
    # The message's id and its conversation's, if it has them.
    source: str | None = None
    origin: str | None = None
    # It is a list of memories that another assistant kept, perhaps in the third person.
    listed: bool = False
    # The conversation up to `before`.
    earlier: str = ""


def turn_of(question: Message, scope: Scope) -> TurnToRead:
    """`scope` is the private one where the facts will go."""
    history: Sequence[Message] = ancestors(question, limit=EARLIER_MESSAGES)
    # An answer that drew on a team's memory is left out, so that the team's text reaches no personal fact.
    open_to_it = Scope.objects.filter(user=scope.user_id, kind__in=Scope.PRIVATE_KINDS, closed=False)
    own = {str(scope.id)}
    if not scope.closed and any(set(each.passed_on["drew_on"] or ()) - own for each in history):
        own |= set(map(str, open_to_it.values_list("id", flat=True)))
    history = [each for each in history if set(each.passed_on["drew_on"] or ()) <= own]
    before = ""
    if history and history[-1].role == Role.ASSISTANT:
        history, before = history[:-1], history[-1].text
    earlier = "\n".join(f"{each.role}: {abridged(each.text, EARLIER_CHARACTERS)}" for each in history)
    id_ = str(question.id)
    return TurnToRead(
        id_, question.text, question.created_at, before, id_, str(question.conversation_id), False, earlier
    )


def abridged(text: str, most: int) -> str:
    """The start and the end, which is where a message says what it is about and asks its question."""
    return text if len(text) <= most else f"{text[: most // 2]} […] {text[-(most // 2) :]}"
