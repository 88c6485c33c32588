"""A pure function from candidates and a budget to a prompt, with a decision for every candidate.

The question is never cut. Room then goes to identity, attachments, preferences, the last exchange, pinned
facts, the agenda, facts, passages, recent turns, episodes and earlier turns, in that order.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from chat.context import wording
from chat.context.items import Decision, Exchange, Item, Json, Kind, Outcome
from chat.context.prompt import MESSAGE_TOKENS, Prompt
from chat.context.words import fold
from greppa.base.errors import TooLarge
from greppa.providers.tokens import TokenCounter

# A quarter of the window is kept for the answer, within these bounds. A long question may leave the least.
MOST_FOR_ANSWER = 4096
LEAST_FOR_ANSWER = 128
# A fifth of the room, up to this, is kept for tool results and a revision's instructions.
MOST_FOR_LATER = 2000
# Tools are not offered where their descriptions would take more than this share of the room.
TOOL_SHARE = 0.5
RECENT_EXCHANGES = 6
MOST_ITEMS: dict[Kind, int] = {"fact": 8, "passage": 8, "agenda": 12}
EPISODE_TOKENS = 1200
# So that many standing items cannot crowd out what the question is about.
SHARES: dict[Kind, float] = {"attachment": 0.8, "preference": 0.15, "pinned": 0.25, "agenda": 0.2}
# The longest citation number that an entry is priced with.
_ANY_NUMBER = 999


def assemble(
    *,
    question: str,
    history: Sequence[Exchange],
    items: Sequence[Item],
    now: datetime,
    window: int,
    count: TokenCounter,
    tools: Sequence[Json] = (),
    revisable: bool = False,
) -> Prompt:
    """`items` come best first within each kind, and `history` oldest first."""
    limit = window - max(LEAST_FOR_ANSWER, min(window // 4, MOST_FOR_ANSWER))
    prompt = Prompt(count, window, limit, now, question, [], wording.opening(now))
    _make_room_for_question(prompt)
    bare, room = prompt.system, prompt.spare
    if tools:
        prompt.tools, prompt.system = list(tools), f"{bare} {wording.TOOL_RULES}"
        if prompt.spare < room * (1 - TOOL_SHARE):
            prompt.tools, prompt.system = [], bare
    later = min(prompt.spare // 5, MOST_FOR_LATER) if prompt.tools or revisable else 0

    packer = _Packer(prompt, items, prompt.spare - later)
    packer.take("identity", "attachment", "preference")
    turns = packer.take_last(history[-1]) if history else []
    packer.take("pinned", "agenda", "fact", "passage")
    turns = packer.take_turns(history[-RECENT_EXCHANGES:-1], turns)
    packer.take("episode")
    prompt.turns = packer.take_turns(history[:-RECENT_EXCHANGES], turns)
    packer.write()
    return prompt


def _make_room_for_question(prompt: Prompt) -> None:
    needed, most = prompt.tokens, prompt.window - LEAST_FOR_ANSWER
    if needed > most:
        raise TooLarge(
            f"The message is too long for this model: it needs about {needed:,} tokens, and there is room "
            f"for {max(most, 0):,}. Shorten it, attach it as a file, or choose a model with a larger window.",
            code="context_exceeded",
        )
    # What a long question leaves is split between the answer and everything else.
    prompt.limit = max(prompt.limit, (needed + most) // 2)


class _Packer:
    def __init__(self, prompt: Prompt, items: Sequence[Item], room: int) -> None:
        self.prompt = prompt
        self.count = prompt.count
        self.room = self.total = room
        # Each item is priced with its line break, so the sum is never less than the joined text.
        self.priced = [
            (item, self.count(wording.entry(item, _ANY_NUMBER if item.hit else None, prompt.now.tzinfo)) + 2)
            for item in items
        ]
        self.outcomes: dict[int, Outcome] = {}
        self.seen: set[tuple[str, str]] = set()
        self.opened: set[Kind] = set()
        self.squeezed = self.turns_broken = False

    def take(self, *kinds: Kind) -> None:
        for kind in kinds:
            allowance = EPISODE_TOKENS if kind == "episode" else self.total * SHARES.get(kind, 1)
            places = MOST_ITEMS.get(kind, len(self.priced))
            for index, (item, tokens) in enumerate(self.priced):
                if item.kind != kind:
                    continue
                self.outcomes[index] = self._decide(item, tokens, places > 0 and tokens <= allowance)
                if self.outcomes[index] == "included":
                    places, allowance = places - 1, allowance - tokens

    def _decide(self, item: Item, tokens: int, within_limits: bool) -> Outcome:
        said = (item.speaker, " ".join(fold(item.text).split()))
        cost = tokens + self._heading(item.kind)
        if not item.relevant:
            return "irrelevant"
        if said in self.seen:
            return "duplicate"
        if cost > self.room or (item.kind == "episode" and self.squeezed):
            self.squeezed |= within_limits and item.kind != "episode"
            return "no_room"
        if not within_limits:
            return "over_limit"
        self.room -= cost
        self.seen.add(said)
        self.opened.add(item.kind)
        return "included"

    def _heading(self, kind: Kind) -> int:
        """What the first item of a kind, and the first of all, bring with them."""
        heading = 0 if kind in self.opened else self.count(wording.HEADINGS[kind]) + 2
        return heading + (0 if self.opened else self.count(f"\n{wording.MEMORY_RULES}\n{wording.framed([])}"))

    def take_last(self, turn: Exchange) -> list[Exchange]:
        """A follow-up means nothing without it, so it is shortened where others would be dropped."""
        waiting = [pair for index, pair in enumerate(self.priced) if index not in self.outcomes]
        waiting = [(item, tokens) for item, tokens in waiting if item.relevant and item.kind != "episode"]
        wanted = sum(tokens for _, tokens in waiting)
        wanted += sum(self._heading(kind) for kind in {item.kind for item, _ in waiting})
        allowance = max(self.room // 2, self.room - wanted) - 2 * MESSAGE_TOKENS
        question = self.count.clip(turn.question, max(allowance // 2, allowance - self.count(turn.answer)))
        kept = replace(
            turn, question=question, answer=self.count.clip(turn.answer, allowance - self.count(question))
        )
        if not (kept.question and kept.answer):
            self.turns_broken = True
            return self.take_turns([turn], [])
        self.squeezed |= kept != turn
        self._record_turn(kept, "included" if kept == turn else "shortened")
        return [kept]

    def take_turns(self, earlier: Sequence[Exchange], taken: list[Exchange]) -> list[Exchange]:
        """Newest first, and without gaps."""
        for turn in reversed(earlier):
            self.turns_broken = self.turns_broken or self._turn_tokens(turn) > self.room
            self.squeezed |= self.turns_broken
            self._record_turn(turn, "no_room" if self.turns_broken else "included")
            taken = taken if self.turns_broken else [turn, *taken]
        return taken

    def _turn_tokens(self, turn: Exchange) -> int:
        return 2 * MESSAGE_TOKENS + self.count(turn.question) + self.count(turn.answer)

    def _record_turn(self, turn: Exchange, outcome: Outcome) -> None:
        decision = Decision("turn", {"message_id": turn.message_id}, outcome, self._turn_tokens(turn))
        self.room -= decision.tokens if decision.shown else 0
        self.prompt.decisions.append(decision)

    def write(self) -> None:
        lines = []
        for kind, heading in wording.HEADINGS.items():
            lines += [heading] if kind in self.opened else []
            for index, (item, tokens) in enumerate(self.priced):
                if item.kind != kind:
                    continue
                if self.outcomes[index] == "included":
                    lines.append(self.prompt.line(item))
                    tokens = self.count(lines[-1])
                self.prompt.record(item, self.outcomes[index], tokens)
        if lines:
            self.prompt.system += f"\n{wording.MEMORY_RULES}\n{wording.framed(lines)}"
