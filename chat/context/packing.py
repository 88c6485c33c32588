"""Spends a prompt's room on candidates. An item is priced at no less than it will take when written."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby

from chat.context import files, wording
from chat.context.earlier_calls import report_tokens, with_report
from chat.context.items import Decision, Exchange, Group, Item, Outcome
from chat.context.prompt import MESSAGE_TOKENS, Prompt, message_tokens
from chat.context.starter import prompting as starter
from chat.context.words import fold

# The longest citation number that an entry is priced with.
_ANY_NUMBER = 999
_KINDS = list(wording.HEADINGS)

_Written = list[tuple[Item, str]]


class Packer:
    most_places = math.inf

    def __init__(self, prompt: Prompt, items: Sequence[Item], room: int) -> None:
        self.prompt = prompt
        self.count = prompt.count
        self.room = self.total = room
        # Each item is priced with its line break, so the sum is never less than the joined text.
        self.priced = [(item, self.price(item)) for item in items]
        self.outcomes: dict[int, Outcome] = {}
        self.seen: set[tuple[str, str]] = set()
        # The groups that have an item so far, each with its part of the prompt.
        self.opened: set[tuple[int, Group]] = set()
        self.squeezed = self.turns_broken = False

    def price(self, item: Item) -> int:
        line = wording.line(item, _ANY_NUMBER if item.hit else None, self.prompt.now.tzinfo)
        return 0 if item.unfit else self.count(line) + 2

    def take_files(self, wanted: Sequence[files.File], tokens: float) -> list[files.Showing]:
        """Nothing of a file is left out as a duplicate, since the user may be comparing two versions."""
        room = min(int(tokens), self.room) - self._first_opening() - 2 * (self.count(wording.framed([])) + 2)
        showings = files.lay_out(wanted, room, self.price, self.count)
        self.room -= sum(each.file.picture.tokens for each in showings if each.seen and each.file.picture)
        for item in files.candidates(showings):
            self.outcomes[len(self.priced)] = item.unfit or "included"
            self.priced.append((item, self.price(item)))
            if not item.unfit:
                self._include(item, self.price(item) + self._opening(item))
        return showings

    def take(
        self, wanted: Callable[[Item], object], tokens: float = math.inf, places: float = math.inf
    ) -> int:
        """Decides on the wanted items that are still open, best first, and returns the tokens spent."""
        before, places = self.room, min(places, self.most_places) if places < math.inf else places
        # The rules for memory come with the first item of all, but are no part of its kind's allowance.
        rules = 0 if self.opened else self._first_opening()
        for index, (item, price) in enumerate(self.priced):
            if index not in self.outcomes and wanted(item):
                left = tokens - max(0, before - self.room - rules)
                self.outcomes[index] = item.unfit or self._decide(item, price, left if places > 0 else 0)
                places -= item.places if self.outcomes[index] == "included" else 0
        return before - self.room

    def _decide(self, item: Item, price: int, allowance: float) -> Outcome:
        cost, within_limits = price + self._opening(item), price <= allowance
        if what_it_says(item) in self.seen:
            return "duplicate"
        if cost > self.room or (item.kind == "episode" and self.squeezed):
            self.squeezed |= within_limits and item.kind != "episode"
            return "no_room"
        if not within_limits:
            return "over_limit"
        self._include(item, cost)
        return "included"

    def _include(self, item: Item, cost: int) -> None:
        self.room -= cost
        self.seen.add(what_it_says(item))
        self.opened.add((item.part, _group(item)))

    def _opening(self, item: Item) -> int:
        """What the first item of a group, of a part of the prompt, and of all, bring with them."""
        texts = [] if (item.part, _group(item)) in self.opened else [_group(item).heading]
        if all(part != item.part for part, _ in self.opened):
            texts.append(wording.framed([]))
        return sum(self.count(text) + 2 for text in texts) + (0 if self.opened else self._first_opening())

    def _first_opening(self) -> int:
        return 0 if self.prompt.rules in self.prompt.system else self.count(self.prompt.rules) + 2

    def take_last(self, turn: Exchange) -> list[Exchange]:
        """A follow-up means nothing without it, so it is shortened where others would be dropped."""
        waiting = [pair for index, pair in enumerate(self.priced) if index not in self.outcomes]
        waiting = [(item, tokens) for item, tokens in waiting if not item.unfit and _is_pressing(item)]
        wanted = sum(tokens for _, tokens in waiting)
        wanted += sum(map(self._opening, {_group(item): item for item, _ in waiting}.values()))
        allowance = max(self.room // 2, self.room - wanted) - 2 * MESSAGE_TOKENS
        turn = with_report(turn, allowance // 2, self.count)
        allowance -= report_tokens(turn.report, self.count)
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
        for each in reversed(earlier):
            turn = with_report(each, (self.room - self._turn_tokens(each)) // 2, self.count)
            self.turns_broken = self.turns_broken or self._turn_tokens(turn) > self.room
            self.squeezed |= self.turns_broken
            self._record_turn(turn, "no_room" if self.turns_broken else "included")
            taken = taken if self.turns_broken else [turn, *taken]
        return taken

    def _turn_tokens(self, turn: Exchange) -> int:
        said = self.count(turn.question) + self.count(turn.answer)
        return 2 * MESSAGE_TOKENS + said + report_tokens(turn.report, self.count)

    def _record_turn(self, turn: Exchange, outcome: Outcome) -> None:
        kept = {"kept": [len(turn.question), len(turn.answer)]} if outcome == "shortened" else {}
        calls = {"calls": turn.report_length} if turn.report and outcome != "no_room" else {}
        decision = Decision(
            "turn", {"message_id": turn.message_id, **kept, **calls}, outcome, self._turn_tokens(turn)
        )
        self.room -= decision.tokens if decision.shown else 0
        self.prompt.decisions.append(decision)

    def write(self) -> None:
        prompt, written = self.prompt, self._written()
        if written and prompt.rules not in prompt.system:
            prompt.system += f"\n{prompt.rules}"
        if standing := self._under_headings([pair for pair in written if pair[0].standing]):
            prompt.system += f"\n{wording.framed(standing)}"
        if attached := self._under_headings([pair for pair in written if pair[0].stays]):
            prompt.attachments = wording.framed(attached)
        if recalled := self._under_headings(
            [(i, line) for i, line in written if not (i.standing or i.stays)]
        ):
            prompt.preface = f"{wording.framed(recalled)}\n{prompt.preface}"

    def _under_headings(self, written: _Written) -> list[str]:
        """Their lines. A heading's tokens count towards the kind of the item that follows it."""
        lines = []
        for heading, entries in _sections(written):
            self.prompt.headings[entries[0][0].kind] += self.count(heading)
            lines += [heading, *(line for _, line in entries)]
        return lines

    def _written(self) -> _Written:
        """Records every decision, and gives the entries in the order of the prompt and of their numbers."""
        written = []
        for index in _in_order([item for item, _ in self.priced]):
            item, tokens = self.priced[index]
            if self.outcomes[index] == "included":
                written.append((item, self._line(item)))
                tokens = self.count(written[-1][1])
            self.prompt.record(item, self.outcomes[index], tokens)
        return written

    def _line(self, item: Item) -> str:
        return wording.line(item, self.prompt.number(item), self.prompt.now.tzinfo)


class StarterPacker(Packer):
    most_places = starter.MOST_PLACES

    def __init__(self, prompt: Prompt, items: Sequence[Item], room: int) -> None:
        super().__init__(prompt, [replace(item, order=()) for item in starter.focused(items)], room)

    def _first_opening(self) -> int:
        examples = sum(message_tokens(message, self.count) for message in starter.examples())
        return super()._first_opening() + examples

    def _line(self, item: Item) -> str:
        return wording.entry(item, None, self.prompt.now.tzinfo)

    def write(self) -> None:
        prompt, written = self.prompt, self._written()
        attached = [line for item, line in written if item.in_file]
        recalled = [line for item, line in written if _is_asked(item) and not item.in_file]
        # It heeds most what it read last.
        prompt.notes = "\n".join([*reversed(recalled), *attached])
        prompt.examples = starter.examples() if recalled and not attached else []
        standing = self._under_headings([(i, line) for i, line in written if not _is_asked(i)])
        prompt.system += f" {starter.RULES}" if prompt.notes else ""
        prompt.system += f"\n{wording.framed(standing)}" if standing else ""


def what_it_says(item: Item) -> tuple[str, str]:
    """Two items for which this is equal are shown only once."""
    return item.speaker, " ".join(fold(item.text).split()) + str(item.due or "")


def _is_asked(item: Item) -> bool:
    return item.asked_for or not item.standing


def _is_pressing(item: Item) -> bool:
    """Whether it matches the question well enough to shorten the last exchange for."""
    return item.kind != "episode" and (item.kind != "past" or bool(item.hit))


def _group(item: Item) -> Group:
    return item.group or Group(wording.HEADINGS[item.kind], (_KINDS.index(item.kind), ""))


def _in_order(items: Sequence[Item]) -> list[int]:
    """Their places as the prompt has them. Past chats come last, each where its first item does."""
    ordered = sorted(range(len(items)), key=lambda index: items[index].order)
    firsts = {_group(items[index]): items[index].order for index in reversed(ordered)}

    def place(index: int) -> tuple[object, ...]:
        item, group = items[index], _group(items[index])
        return item.part, firsts[group] if item.kind == "past" else (), group.place, group.heading

    return sorted(ordered, key=place)


def _sections(written: _Written) -> Iterator[tuple[str, _Written]]:
    """Neighbouring chats of one day that have a line each share a heading, which takes less than theirs."""
    groups = [(group, list(run)) for group, run in groupby(written, lambda entry: _group(entry[0]))]
    for (heading, are_short), run in groupby(groups, lambda each: (each[0].heading, len(each[1]) == 1)):
        entries = [own for _, own in run]
        if are_short and len(entries) > 1 and heading.startswith(f"From {wording.A_CHAT} on "):
            yield heading.replace(wording.A_CHAT, wording.SEVERAL_CHATS), list(chain(*entries))
        else:
            yield from ((heading, own) for own in entries)
