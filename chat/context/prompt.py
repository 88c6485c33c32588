"""One answer's prompt as it grows. What is added later is measured first, so it never passes its limit.

What seldom changes comes first (the instructions, the profile and whole attachments), then the turns, and
what changes with each question comes last. A provider can then reuse its work on the previous prompt's start.
"""

import json
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime

from chat.context import wording
from chat.context.files import Showing
from chat.context.instructions import Placed
from chat.context.items import Decision, Exchange, Item, Outcome
from chat.context.starter import prompting as starter
from greppa.providers.messages import ChatMessage, Tool, dialogue
from greppa.providers.tokens import TokenCounter

# What a chat template puts around one message, and around a list of tools, at most.
MESSAGE_TOKENS = 8
TOOL_LIST_TOKENS = 150


def message_tokens(message: ChatMessage, count: TokenCounter) -> int:
    calls = count(json.dumps(message["tool_calls"], ensure_ascii=False)) if "tool_calls" in message else 0
    return MESSAGE_TOKENS + count(message["content"]) + calls + count(message.get("tool_call_id", ""))


def tool_tokens(tools: list[Tool], count: TokenCounter) -> int:
    return TOOL_LIST_TOKENS + count(json.dumps(tools)) if tools else 0


@dataclass
class Prompt:
    count: TokenCounter
    window: int
    # The most that a request may hold. The rest of the window is the answer's.
    limit: int
    now: datetime
    question: str
    tools: list[Tool]
    system: str = ""
    # What the model is told about memory, if it is shown any, and whether sources have numbers to cite.
    rules: str = wording.MEMORY_RULES
    numbered: bool = True
    # Those that the user wrote. `system` holds the ones that are shown.
    instructions: list[Placed] = field(default_factory=list)
    # The conversation's own, if it has one.
    temperature: float | None = None
    # Those that are shown whole. They open the user's first message, since they are no instructions.
    attachments: str = ""
    # How much it holds of each document that is attached or named.
    files: list[Showing] = field(default_factory=list)
    # What stands before the question in its message: what was recalled for it, and the time.
    preface: str = ""
    # For the starter model: the memory that stands beside the question, and the examples of that form.
    notes: str = ""
    examples: list[ChatMessage] = field(default_factory=list)
    turns: list[Exchange] = field(default_factory=list)
    # Kept free to tell of this answer's earlier calls, in case their rounds cannot be shown again.
    reserved: int = 0
    # Tool calls and their results.
    tail: list[ChatMessage] = field(default_factory=list)
    # Every item that the model has been shown, in order, by its key.
    shown: dict[tuple[str, str], Item] = field(default_factory=dict)
    decisions: list[Decision] = field(default_factory=list)
    # The tokens of the headings above each kind of item.
    headings: Counter[str] = field(default_factory=Counter)

    @property
    def sources(self) -> list[Item]:
        return [item for item in self.shown.values() if item.hit]

    @property
    def messages(self) -> list[ChatMessage]:
        messages: list[ChatMessage] = []
        messages += dialogue((turn.question, turn.answer) for turn in self.turns)
        question = starter.asking(self.notes, self.question) if self.notes else self.question
        question = f"{self.preface}\n\n{question}" if self.preface else question
        messages.append({"role": "user", "content": question})
        # In the model's own message, a tool's words would pass for its own, and it would imitate the report.
        for turn, following in zip(self.turns, messages[2::2], strict=True):
            if turn.report:
                following["content"] = f"{turn.report}\n\n{following['content']}"
        if self.attachments:
            messages[0]["content"] = f"{self.attachments}\n\n{messages[0]['content']}"
        places = {turn.message_id: 2 * place for place, turn in enumerate(self.turns)}
        for file in (showing.file for showing in self.files if showing.seen):
            assert file.picture is not None
            # A picture whose own turn has no room goes with the first that has.
            place = -1 if file.origin == "question" else places.get(file.message_id, 0)
            messages[place].setdefault("pictures", []).append(file.picture.url)
        return [{"role": "system", "content": self.system}, *self.examples, *messages, *self.tail]

    @property
    def tokens(self) -> int:
        messages = sum(message_tokens(message, self.count) for message in self.messages)
        pictures = sum(each.file.picture.tokens for each in self.files if each.seen and each.file.picture)
        return messages + pictures + tool_tokens(self.tools, self.count) + MESSAGE_TOKENS

    @property
    def spare(self) -> int:
        return self.limit - self.reserved - self.tokens

    def number(self, item: Item) -> int | None:
        """The citation number that it has, or would have if it were the next one shown."""
        keys = [source.key for source in self.sources]
        return [*keys, item.key].index(item.key) + 1 if item.hit and self.numbered else None

    def line(self, item: Item) -> str:
        return wording.entry(item, self.number(item), self.now.tzinfo)

    def record(self, item: Item, outcome: Outcome, tokens: int) -> Decision:
        number = self.number(item) if outcome == "included" else None
        if outcome == "included":
            # A search may find, and so number, what the prompt held without a number.
            if item.hit and item.key in self.shown and not self.shown[item.key].hit:
                del self.shown[item.key]
            held = self.shown.setdefault(item.key, item)
            if (item.shown_as or held.shown_as) and item.text not in held.text:
                # A passage and what stands for it share a key, and an answer may repeat either.
                self.shown[item.key] = replace(held, text=f"{held.text}\n{item.text}")
            outcome = item.shown_as or ("shortened" if item.trimmed else outcome)
        similarity = item.similarity and round(item.similarity, 3)
        self.decisions.append(Decision(item.kind, item.reference, outcome, tokens, number, similarity))
        return self.decisions[-1]

    def extend(self, *messages: ChatMessage) -> bool:
        """Adds all of the messages after the question, or none."""
        if fits := sum(message_tokens(message, self.count) for message in messages) <= self.spare:
            self.tail += messages
        return fits

    def instruct(self, text: str) -> bool:
        """Adds an instruction for this answer alone, if that fits."""
        before, self.preface = self.preface, f"{self.preface}\n{text}".lstrip()
        if not (fits := self.spare >= 0):
            self.preface = before
        return fits

    def spending(self) -> dict[str, int]:
        """Tokens by what they were spent on. They add up to `tokens`."""
        spent = Counter(question=MESSAGE_TOKENS + self.count(self.question)) + self.headings
        for decision in self.decisions:
            spent[decision.kind] += decision.tokens if decision.shown else 0
        spent["written"] = sum(each.tokens for each in self.instructions if each.shown)
        spent["tools"] = tool_tokens(self.tools, self.count)
        return {"instructions": max(0, self.tokens - spent.total()), **+spent}
