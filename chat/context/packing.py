"""Spends a prompt's room on candidates. An item is priced at no less than it will take when written."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from chat.context import starter, wording
from chat.context.items import Decision, Exchange, Item, Kind, Outcome
from chat.context.prompt import MESSAGE_TOKENS, Prompt, message_tokens
from chat.context.words import fold

MOST_ITEMS: dict[Kind, int] = {"fact": 8, "passage": 8, "agenda": 12}
EPISODE_TOKENS = 1200
# So that many standing items cannot crowd out what the question is about.
SHARES: dict[Kind, float] = {"attachment": 0.8, "preference": 0.15, "pinned": 0.25, "agenda": 0.2}
# The longest citation number that an entry is priced with.
_ANY_NUMBER = 999


class Packer:
    most = MOST_ITEMS

    def __init__(self, prompt: Prompt, items: Sequence[Item], room: int) -> None:
        self.prompt = prompt
        self.count = prompt.count
        self.room = self.total = room
        # Each item is priced with its line break, so the sum is never less than the joined text.
        self.priced = [(item, 0 if item.unfit else self.count(self._entry(item)) + 2) for item in items]
        self.outcomes: dict[int, Outcome] = {}
        self.seen: set[tuple[str, str]] = set()
        self.opened: set[Kind] = set()
        self.squeezed = self.turns_broken = False

    def _entry(self, item: Item) -> str:
        return wording.entry(item, _ANY_NUMBER if item.hit else None, self.prompt.now.tzinfo)

    def take(self, *kinds: Kind) -> None:
        for kind in kinds:
            allowance = EPISODE_TOKENS if kind == "episode" else self.total * SHARES.get(kind, 1)
            places: float = self.most.get(kind, len(self.priced))
            for index, (item, tokens) in enumerate(self.priced):
                if item.kind != kind:
                    continue
                self.outcomes[index] = self._decide(item, tokens, places > 0 and tokens <= allowance)
                if self.outcomes[index] == "included":
                    places, allowance = places - item.places, allowance - tokens

    def _decide(self, item: Item, tokens: int, within_limits: bool) -> Outcome:
        if item.unfit:
            return item.unfit
        said = (item.speaker, " ".join(fold(item.text).split()))
        cost = tokens + self._heading(item.kind)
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
        waiting = [(item, tokens) for item, tokens in waiting if not item.unfit and item.kind != "episode"]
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
        if lines := _under_headings(self._written()):
            self.prompt.system += f"\n{wording.MEMORY_RULES}\n{wording.framed(lines)}"

    def _written(self) -> list[tuple[Item, str]]:
        """Records every decision, and gives the entries in the order of their numbers."""
        written, kinds = [], list(wording.HEADINGS)
        for index, (item, tokens) in sorted(enumerate(self.priced), key=lambda p: kinds.index(p[1][0].kind)):
            if self.outcomes[index] == "included":
                written.append((item, self._line(item)))
                tokens = self.count(written[-1][1])
            self.prompt.record(item, self.outcomes[index], tokens)
        return written

    def _line(self, item: Item) -> str:
        return self.prompt.line(item)


class StarterPacker(Packer):
    most = MOST_ITEMS | {"fact": starter.MOST_PLACES, "passage": starter.MOST_PLACES}

    def __init__(self, prompt: Prompt, items: Sequence[Item], room: int) -> None:
        super().__init__(prompt, starter.focused(items), room)

    def _heading(self, kind: Kind) -> int:
        examples = sum(message_tokens(message, self.count) for message in starter.examples())
        return super()._heading(kind) + (0 if self.opened else examples)

    def _line(self, item: Item) -> str:
        return wording.entry(item, None, self.prompt.now.tzinfo)

    def write(self) -> None:
        prompt, written = self.prompt, self._written()
        files = [line for item, line in written if item.kind == "attachment"]
        recalled = [line for item, line in written if _is_asked(item) and item.kind != "attachment"]
        # It heeds most what it read last.
        prompt.notes = "\n".join([*reversed(recalled), *files])
        prompt.examples = starter.examples() if recalled and not files else []
        standing = _under_headings([(i, line) for i, line in written if not _is_asked(i)])
        prompt.system += f" {starter.RULES}" if prompt.notes else ""
        prompt.system += f"\n{wording.framed(standing)}" if standing else ""


def _is_asked(item: Item) -> bool:
    return item.asked_for or item.kind in ("fact", "passage", "episode", "attachment")


def _under_headings(written: list[tuple[Item, str]]) -> list[str]:
    return [
        line
        for kind, entries in groupby(written, lambda pair: pair[0].kind)
        for line in (wording.HEADINGS[kind], *(line for _, line in entries))
    ]
