"""What one attempt says."""

from chat.branches import ancestors
from chat.models import Message
from chat.turn.draft import Draft
from greppa.providers.catalog import find_model


def compose(answer: Message, draft: Draft) -> None:
    history = ancestors(answer, limit=20)
    draft.generate(find_model(answer.model), [{"role": m.role, "content": m.text} for m in history])
