"""From a stored question to its prompt: classify, fetch, assemble. No language model is asked."""

from collections.abc import Callable
from datetime import datetime
from zoneinfo import ZoneInfo

from django.utils.functional import cached_property

from chat.context import web_text, wording
from chat.context.assembler import assemble
from chat.context.browsing import Browsed, Browser
from chat.context.files import File
from chat.context.gathering import Gathered, Gatherer
from chat.context.history import exchanges_within, horizon
from chat.context.instructions import Instruction, instructions_for
from chat.context.limits import Limits
from chat.context.prompt import Prompt
from chat.context.relevance import is_personal, queries
from chat.context.shelf import Shelf
from chat.context.triage import classify
from chat.models import Message
from greppa.providers.messages import Tools
from greppa.providers.spec import ModelSpec
from greppa.providers.tokens import counter_for


class Preparation:
    def __init__(
        self, question: Message, answer: Message, model: ModelSpec, check: Callable[[], None], now: datetime
    ) -> None:
        self.question = question
        self.answer = answer
        self.model = model
        self.count, most_messages = counter_for(model), Limits.of(model.context).messages
        self.history = exchanges_within(question, most_messages, model.context, self.count)
        last_answer = self.history[-1].answer if self.history else None
        self.triage = classify(question.text, last_answer, attachments=bool(question.attachments))
        now = now.astimezone(ZoneInfo(answer.user.time_zone))
        # Memory takes its room first, so only about a third of the window is sure to be left for turns.
        since = horizon(self.history, model.context // 3, self.count, most_messages)
        self.gatherer = Gatherer(answer, model, self.count, now, since, check=check)
        self.shelf = Shelf(question, answer, self.gatherer.scopes)
        self.browser = Browser(answer, self.history, self.gatherer)
        self.recalls = (
            bool(answer.scope_ids) and not answer.conversation.temporary and not self.triage.trivial
        )

    @cached_property
    def _searched(self) -> list[str]:
        return list(queries(self.question.text, self.triage, self.history))

    @cached_property
    def _is_personal(self) -> bool:
        return is_personal(self._searched[0])

    @cached_property
    def _instructions(self) -> list[Instruction]:
        conversation, scopes = self.answer.conversation, self.shelf.first_scopes
        if conversation.project_id and all(scope.id != conversation.project_id for scope in scopes):
            cause = "You no longer have access to this chat's project"
            self.gatherer.warn("project_unreadable", f"{cause}, so its instructions and files were not used.")
        return instructions_for(self.answer.actor, conversation, scopes)

    @cached_property
    def _gathered(self) -> Gathered:
        if self.triage.trivial:
            return Gathered(self.gatherer.preferences(self.shelf.first_scopes))
        return self.gatherer.everything(self.shelf, self.question, self._searched, self._is_personal)

    @cached_property
    def _browsed(self) -> Browsed:
        return Browsed() if self.triage.trivial else self.browser.browse()

    def prompt(self, tools: Tools = (), files: list[File] | None = None, reserved: int = 0) -> Prompt:
        """`files` replace those of an earlier prompt of this turn, and nothing is fetched again."""
        question, model, gathered = self.question, self.model, self._gathered
        prompt = assemble(
            question=question.text,
            history=self.history,
            items=gathered.items,
            instructions=self._instructions,
            files=gathered.files if files is None else files,
            unread=gathered.unread,
            lacks_named=gathered.lacks_named,
            browsed=self._browsed,
            now=self.gatherer.now,
            window=model.context,
            count=self.count,
            tools=tools,
            revisable=model.revise and not self.triage.trivial,
            for_starter=model.starter,
            recalls=self.recalls,
            personal=self._is_personal,
            reserved=reserved,
        )
        prompt.temperature = self.answer.conversation.temperature
        if gathered.importing and not model.starter:
            prompt.instruct(wording.IMPORTING)
        for page in (*self._browsed.asked, *self._browsed.earlier):
            web_text.warn_of_cut(self.gatherer, prompt, page)
        for each in prompt.instructions:
            if not each.shown:
                self.gatherer.warn(
                    "instructions_left_out",
                    f"The {each.instruction.source}'s instructions take {each.tokens:,} tokens, and "
                    f"{model.name} had no room for them. Shorten them, or choose a larger model.",
                )
        return prompt
