"""What an answer writes to memory while it runs: on the user's request, or through a model's tools.

Each effect happens once for an answer, however many attempts it takes, and is called stored only once it is
published. A tool's text only points at the user's words: what is stored is cut from their message.
"""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from chat.learning import storing
from chat.learning.own_words import own_sentences
from chat.learning.requests import read_request
from chat.learning.statements import Statement, statements
from chat.models import Message
from greppa.base.errors import BadRequest, Conflict, Refusal
from memory import facts, outbox
from memory.models import OPEN, Change, Scope
from memory.statements.topics import stems
from memory.statements.words import any_of
from memory.store import Fact

# Raises if the attempt should stop.
Check = Callable[[], None]

PATIENCE_SECONDS = 15.0
CHECK_SECONDS = 0.2
MOST_FACTS = 20

_WAITING = (
    "Memory has accepted that, but has not stored it yet. It will appear on the memory page when it has."
)
_FINISHED = re.compile(any_of("done finished completed? did tick ticked cross crossed sorted handled"))
_UNFINISHED = re.compile(any_of("not never need must will should going haven't didn't isn't yet if when"))


@dataclass(frozen=True)
class Outcome:
    # What to tell the user.
    reply: str
    stored: bool
    # The message asks for something else too, which is for the model to answer.
    more: bool


def is_request(message: str) -> bool:
    return read_request(message) is not None


def requested(answer: Message, check: Check) -> Outcome | None:
    """Does what the question asks, if it asks to remember something."""
    request = read_request(storing.question_of(answer).text)
    if request is None:
        return None
    try:
        scope = storing.own_scope(answer, chosen=False)
        if not request.statements:
            raise BadRequest("I keep only your own words. Write “Remember that” and then the fact.")
        made = [storing.fact_from(answer, each, task=request.task) for each in request.statements]
        stored = _store(answer, scope, made, check)
    except Refusal as refusal:
        return Outcome(f"I have not stored that. {refusal.message}", False, request.more)
    return Outcome(_confirmation(answer, made) if stored else _WAITING, stored, request.more)


def remember(answer: Message, text: str, check: Check) -> str:
    return _tool_store(answer, text, check, task=False)


def add_to_agenda(answer: Message, text: str, check: Check) -> str:
    return _tool_store(answer, text, check, task=True)


def mark_done(answer: Message, text: str, check: Check) -> str:
    """Closes the item that `text` names, if the user's own message says that something is done."""
    scope, wanted = storing.own_scope(answer), stems(text)
    items = facts.agenda(answer.actor, scope.id)
    shares = [len(wanted & stems(item.text)) / len(wanted | stems(item.text) or {""}) for item in items]
    if not any(shares):
        raise BadRequest("The agenda has no such item.")
    best = [item for item, share in zip(items, shares, strict=True) if share == max(shares)]
    if sum(not item.done for item in best) > 1:
        raise BadRequest("Several items match. Ask the user which is done.")
    item = best[0]
    if not _says_done(storing.question_of(answer).text, item):
        raise BadRequest("The user has not said that this item is done.")
    check()
    edited = facts.edit_fact(
        answer.actor, scope.id, item.id, done=True, change_id=f"done:{item.id}:{answer.id}"
    )
    return f"Marked as done: {item.text}" if edited.status == "indexed" else _WAITING


def _says_done(message: str, item: Fact) -> bool:
    for sentence in own_sentences(message):
        own = sentence.own
        if own.endswith("?") and not re.search(r"\b(?:mark|tick|cross)\b", own):
            continue
        reports = re.match(r"\W*(?:i|we)\b", own) and stems(own) & stems(item.text)
        if (reports or _FINISHED.search(own)) and not _UNFINISHED.search(own):
            return True
    return False


def _tool_store(answer: Message, text: str, check: Check, *, task: bool) -> str:
    scope = storing.own_scope(answer)
    made = [storing.fact_from(answer, each, task=task) for each in _pointed_at(answer, text)]
    return (
        f"Stored: {'; '.join(fact.text for fact in made)}" if _store(answer, scope, made, check) else _WAITING
    )


def _pointed_at(answer: Message, text: str) -> list[Statement]:
    """The user's statements that a model's text quotes, or is a quotation from."""
    message, wanted = storing.question_of(answer).text, _words(text)
    request = read_request(message)
    for offered in (request.statements if request else [], statements(message)):
        found = [each for each in offered if wanted in _words(each.text) or _words(each.quote) in wanted]
        if found and wanted.strip():
            return found
    raise BadRequest(
        "Only what the user has just said about themselves can be stored, in their exact words. "
        "For anything else, they can write “Remember that” and then the fact."
    )


def _words(text: str) -> str:
    words = re.findall(r"\w+", text.casefold())
    return f" {' '.join(words)} "


def _store(answer: Message, scope: Scope, made: Sequence[Fact], check: Check) -> bool:
    """Whether all were published in time. If one is refused, none is accepted."""
    if len(made) > MOST_FACTS:
        raise BadRequest(f"That is more than {MOST_FACTS} facts. Add it as a note on the memory page.")
    check()
    with outbox.locked(scope):
        changes = [facts.put_fact(scope, fact, change_id=storing.change_id(fact, answer.id)) for fact in made]
    deadline = time.monotonic() + PATIENCE_SECONDS
    for change in changes:
        while not outbox.wait(change, CHECK_SECONDS) and change.status in OPEN:
            check()
            if time.monotonic() > deadline:
                return False
        if change.status == Change.Status.FAILED:
            raise Conflict(change.error)
    storing.announce(answer)
    return True


def _confirmation(answer: Message, made: Sequence[Fact]) -> str:
    quoted = ", ".join(f"“{fact.text}”" for fact in made)
    if any(fact.kind != "agenda" for fact in made):
        return f"I'll remember that: {quoted}."
    due = made[0].due_at and made[0].due_at.astimezone(ZoneInfo(answer.user.time_zone))
    when = f", due {due:%A} {due.day} {due:%B %Y}" if due and len(made) == 1 else ""
    return f"I'll remember that. It is on your agenda: {quoted}{when}."
