"""People with memory, made through the product's own services, and the prompts that their questions get."""

from collections.abc import Sequence
from datetime import datetime
from uuid import uuid4

from chat.context.preparing import Preparation
from chat.context.prompt import Prompt
from chat.models import Conversation, Message, Role
from greppa.accounts.actors import Actor
from greppa.accounts.models import User
from greppa.providers.spec import ModelSpec
from memory.access import personal_scope
from memory.documents import Turn, add_transcript
from tests.support.tasks import run_tasks


class Person:
    def __init__(self, transcripts: Sequence[tuple[datetime, Sequence[Turn]]]) -> None:
        self.user = User.objects.create_user(uuid4().hex)
        for at, turns in transcripts:
            add_transcript(Actor(self.user), "me", turns=turns, at=at)
        run_tasks("memory")
        self.scope = personal_scope(self.user)
        if self.scope.unembedded or self.scope.document_count != len(transcripts):
            raise RuntimeError(f"The transcripts were not all indexed. {self.scope.error}")

    def ask(self, text: str, *, memory: bool = True) -> tuple[Message, Message]:
        """A stored question in a new conversation, and its answer to be."""
        shared = {"user": self.user, "conversation": Conversation.objects.create(user=self.user)}
        question = Message.objects.create(role=Role.USER, text=text, **shared)
        return question, Message(parent=question, scope_ids=[self.scope.id] if memory else [], **shared)

    def prompt(self, text: str, model: ModelSpec, *, memory: bool = True) -> Prompt:
        return Preparation(*self.ask(text, memory=memory), model, lambda: None).prompt()
