"""Reads candidates from one scope. Its row comes from `memory.access`, and a warm read makes no query."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import chain, zip_longest

from django.conf import settings

from chat.context.assembler import MOST_ITEMS
from chat.context.items import Item, Kind
from chat.context.relevance import COVERAGE
from chat.context.words import fold
from greppa.providers.embeddings import Vectors
from memory.files import open_scope
from memory.hits import fact_hit, passage_hit, signals
from memory.models import Scope
from memory.recall import ERASING_MARGIN
from memory.references import reference, without_deleted
from memory.store import Fact, FactHit, Hit, StoredPassage

PASSAGE_KINDS = ("note", "transcript", "file", "exchange")
# A few more than can be shown, since some will be duplicates.
DEPTH = MOST_ITEMS["passage"] + 4
EPISODES = 6
# An open item is shown unasked from this long before it is due until this long after.
DUE_BEFORE = timedelta(days=3)
DUE_AFTER = timedelta(days=14)
# Of each kind of standing fact, the newest first. More than a large window has room for.
MOST_STANDING = 100
# A question about the agenda as a whole shares no words with the items on it.
AGENDA_WORDS = (
    "agenda",
    "to-do",
    "todo",
    "to do",
    "task",
    "due",
    "deadline",
    "schedule",
    "remind",
    "coming up",
)


@dataclass(frozen=True)
class Search:
    texts: Sequence[str]
    vectors: Vectors | None
    floor: float
    conversation_id: str
    # Only what this conversation said before then is recalled; with None, nothing of it is.
    horizon: datetime | None

    def each(self) -> Iterable[tuple[str, Vectors | None, str]]:
        for number, text in enumerate(self.texts):
            yield text, None if self.vectors is None else self.vectors[number], settings.GREPPA_EMBED_MODEL

    def admits(self, found: Hit | FactHit) -> bool:
        return found.coverage >= COVERAGE or (found.similarity or 0) > self.floor

    def may_recall(self, hit: Hit) -> bool:
        return hit.origin != self.conversation_id or bool(self.horizon and hit.at and hit.at < self.horizon)


def standing(scope: Scope, question: str, now: datetime, *, trivial: bool) -> list[Item]:
    """What is shown whatever is asked. Only the personal scope can say who the user is and what they like."""
    with open_scope(scope).read() as reader:
        facts = reader.facts(kinds=["preference"] if trivial else None, now=now) if reader else []
    whole_agenda = any(word in fold(question) for word in AGENDA_WORDS)
    found: dict[Kind, list[Fact]] = {"identity": [], "preference": [], "pinned": [], "agenda": []}
    for fact in facts:
        if fact.kind in ("identity", "preference") and scope.kind == Scope.Kind.PERSONAL:
            found["identity" if fact.kind == "identity" else "preference"].append(fact)
        elif fact.done or trivial:
            continue
        elif fact.pinned:
            found["pinned"].append(fact)
        elif fact.kind == "agenda" and (whole_agenda or _is_due(fact, now)):
            found["agenda"].append(fact)
    found["agenda"].sort(key=lambda fact: abs(fact.due_at - now) if fact.due_at else timedelta.max)
    return [_fact(scope, fact, kind) for kind, listed in found.items() for fact in listed[:MOST_STANDING]]


def recalled(scope: Scope, search: Search) -> list[Item]:
    """Facts, passages and episodes, each kind best first. Those below the floor are marked, for the trace."""
    facts: list[list[Item]] = []
    rankings: list[list[Item]] = []
    excluded = None if search.horizon else search.conversation_id
    extra = ERASING_MARGIN * scope.erasing + (0 if excluded else DEPTH)
    # The user's identity and preferences are there already.
    kinds = ("fact", "agenda") if scope.kind == Scope.Kind.PERSONAL else None
    with open_scope(scope).read() as reader:
        if reader is None:
            return []
        for query in search.each():
            known = reader.search_facts(*query, DEPTH, kinds) if scope.fact_count else []
            facts.append([_found_fact(scope, hit, search) for hit in known if not hit.fact.done])
            for documents, limit in ((PASSAGE_KINDS, DEPTH), (("episode",), EPISODES)):
                hits = reader.search(*query, limit + extra, documents, exclude_origin=excluded)
                found = [_found_passage(scope, hit, search) for hit in hits if search.may_recall(hit)]
                rankings.append(_existing(scope, found)[:limit])
    return merged([*facts, *rankings])


def attached(scope: Scope, document_id: str, search: Search, most: int) -> list[Item]:
    """The file in order if it has at most so many passages; else those that match, and then its start."""
    with open_scope(scope).read() as reader:
        if reader is None:
            return []
        passages = reader.document_passages(document_id, limit=most + 1)
        if len(passages) > most:
            hits = reader.search(*next(iter(search.each())), max(most // 2, 1), document_ids=[document_id])
            passages = [*(hit for hit in hits if search.admits(hit)), *passages]
    return merged([[replace(_passage(scope, passage), kind="attachment") for passage in passages]])


def merged(rankings: Iterable[Sequence[Item]]) -> list[Item]:
    """By rank, since the scores of different searches don't compare. Of equals, the nearer goes first."""
    ranks = (
        sorted(filter(None, rank), key=lambda item: -(item.similarity or 0))
        for rank in zip_longest(*rankings)
    )
    unique: dict[tuple[str, str], Item] = {}
    for item in sorted(chain.from_iterable(ranks), key=lambda item: not item.relevant):
        unique.setdefault(item.key, item)
    return list(unique.values())


def _is_due(fact: Fact, now: datetime) -> bool:
    return fact.due_at is not None and now - DUE_AFTER <= fact.due_at <= now + DUE_BEFORE


def _existing(scope: Scope, items: list[Item]) -> list[Item]:
    kept = {hit["id"] for hit in without_deleted(scope, [item.reference for item in items])}
    return [item for item in items if item.reference["id"] in kept]


def _fact(scope: Scope, fact: Fact, kind: Kind) -> Item:
    return Item(
        kind,
        reference(fact_hit(scope, fact)),
        fact.text,
        fact.learned_at,
        label=_shared_name(scope),
        due=fact.due_at,
        # A preference is about tone and form.
        hearsay=fact.kind == "preference",
    )


def _found_fact(scope: Scope, hit: FactHit, search: Search) -> Item:
    item = _fact(scope, hit.fact, "agenda" if hit.fact.kind == "agenda" else "fact")
    return replace(item, relevant=search.admits(hit), similarity=hit.similarity)


def _passage(scope: Scope, passage: StoredPassage) -> Item:
    hit = passage_hit(scope, passage) | (signals(passage) if isinstance(passage, Hit) else {"score": 0.0})
    where = [f"{name} {passage.locator[name]}" for name in ("page", "sheet") if name in passage.locator]
    past = "past conversation" if passage.kind == "exchange" else ""
    label = (_shared_name(scope), past or passage.title, *where, passage.locator.get("heading"))
    return Item(
        "episode" if passage.kind == "episode" else "passage",
        reference(hit),
        passage.text,
        passage.at,
        label=", ".join(dict.fromkeys(str(part) for part in label if part)),
        speaker="" if past and passage.speaker == "user" else passage.speaker or "",
        hit=hit,
        hearsay=passage.kind == "episode" or (bool(past) and passage.speaker != "user"),
    )


def _found_passage(scope: Scope, hit: Hit, search: Search) -> Item:
    return replace(_passage(scope, hit), relevant=search.admits(hit), similarity=hit.similarity)


def _shared_name(scope: Scope) -> str:
    return "" if scope.kind == Scope.Kind.PERSONAL else scope.name
