"""From a stored question to its prompt: classify, fetch, assemble. No language model is asked."""

from collections.abc import Callable, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from chat.context.assembler import assemble
from chat.context.gathering import Gatherer
from chat.context.history import exchanges_before, horizon
from chat.context.items import Json
from chat.context.prompt import Prompt
from chat.context.relevance import queries
from chat.context.triage import classify
from chat.models import Message
from greppa.providers.spec import ModelSpec
from greppa.providers.tokens import counter_for


class Preparation:
    def __init__(
        self, question: Message, answer: Message, model: ModelSpec, check: Callable[[], None], now: datetime
    ) -> None:
        self.question = question
        self.model = model
        self.count = counter_for(model)
        self.history = exchanges_before(question)
        last_answer = self.history[-1].answer if self.history else None
        self.triage = classify(question.text, last_answer, attachments=bool(question.attachments))
        now = now.astimezone(ZoneInfo(answer.user.time_zone))
        # Memory takes its room first, so only about a third of the window is sure to be left for turns.
        self.gatherer = Gatherer(answer, now, horizon(self.history, model.context // 3, self.count), check)

    def prompt(self, tools: Sequence[Json] = ()) -> Prompt:
        question, model = self.question, self.model
        if self.triage.trivial:
            items = self.gatherer.preferences()
        else:
            searched = queries(question.text, self.triage, self.history)
            items = self.gatherer.everything(question, searched, model.context)
        return assemble(
            question=question.text,
            history=self.history,
            items=items,
            now=self.gatherer.now,
            window=model.context,
            count=self.count,
            tools=tools,
            revisable=model.revise and not self.triage.trivial,
            for_starter=model.starter,
        )
