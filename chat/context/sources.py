"""Reads candidates from one scope. Its row comes from `memory.access`, and a warm read makes no query."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import accumulate, chain, zip_longest

from django.conf import settings

from chat.context.items import Item, Kind
from chat.context.packing import MOST_ITEMS
from chat.context.relevance import Floor
from chat.context.words import fold
from greppa.providers.embeddings import Vectors
from memory.files import open_scope
from memory.hits import fact_hit, passage_hit, signals
from memory.models import Scope
from memory.recall import ERASING_MARGIN
from memory.references import reference, without_deleted
from memory.store import Fact, FactHit, Hit, Reader, StoredPassage

# Its text, its vector, and the model that made that.
Query = tuple[str, Vectors | None, str]

DOCUMENT_KINDS = ("note", "transcript", "file")
# A few more than can be shown, since some will be duplicates.
DEPTH = MOST_ITEMS["passage"] + 4
# Past conversations are ranked apart, or a question that is asked often would crowd out its own answer.
PAST_TURNS = 4
EPISODES = 6
# A transcript's turn takes a place for each so many characters, and at least this share of one.
PLACE_CHARACTERS = 1000
LEAST_PLACE = 0.25
# An open item is shown unasked from this long before it is due until this long after.
DUE_BEFORE = timedelta(days=3)
DUE_AFTER = timedelta(days=14)
# Of each kind of standing fact, the newest first. More than a large window has room for.
MOST_STANDING = 100
# A question about the agenda as a whole shares no words with the items on it.
_ABOUT_AGENDA = re.compile(
    r"\b(?:agenda|to[- ]?dos?|tasks?|due|deadlines?|schedule|remind\w*|coming up|plans?|planned)\b"
)
_ONLY_QUESTION = re.compile(r"[^.!。\n]*[?？]")
_ABOUT_THE_PAST = re.compile(r"\b(?:before|used? to|previous(?:ly)?|former(?:ly)?|earlier|originally)\b")


@dataclass(frozen=True)
class Search:
    texts: Sequence[str]
    vectors: Vectors | None
    # The embedder's cosine for unrelated texts.
    baseline: float
    conversation_id: str
    # Only what this conversation said before then is recalled; with None, nothing of it is.
    horizon: datetime | None

    def each(self) -> Iterable[Query]:
        for number, text in enumerate(self.texts):
            yield text, None if self.vectors is None else self.vectors[number], settings.GREPPA_EMBED_MODEL

    def floor(self, hits: Iterable[Hit | FactHit]) -> Floor:
        return Floor(self.baseline, max((hit.similarity or 0 for hit in hits), default=0))

    def may_recall(self, hit: Hit) -> bool:
        return hit.origin != self.conversation_id or bool(self.horizon and hit.at and hit.at < self.horizon)


def standing(scope: Scope, question: str, now: datetime, *, trivial: bool) -> list[Item]:
    """What is shown whatever is asked. Only the personal scope can say who the user is and what they like."""
    with open_scope(scope).read() as reader:
        facts = reader.facts(kinds=["preference"] if trivial else None, now=now) if reader else []
    whole_agenda = bool(_ABOUT_AGENDA.search(fold(question)))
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
    return [
        replace(_fact(scope, fact, kind), asked_for=kind == "agenda" and whole_agenda)
        for kind, listed in found.items()
        for fact in listed[:MOST_STANDING]
    ]


def recalled(scope: Scope, search: Search) -> list[Item]:
    """Facts, passages and episodes, each kind best first. Those that are unfit are marked, for the trace."""
    with open_scope(scope).read() as reader:
        if reader is None:
            return []
        return merged(
            ranking for query in search.each() for ranking in _rankings(scope, reader, search, query)
        )


def _rankings(scope: Scope, reader: Reader, search: Search, query: Query) -> list[list[Item]]:
    def find(kinds: Sequence[str], limit: int) -> list[Hit]:
        excluded = None if search.horizon else search.conversation_id
        depth = limit + ERASING_MARGIN * scope.erasing + (0 if excluded else DEPTH)
        hits = reader.search(*query, depth, kinds, exclude_origin=excluded)
        return _existing(scope, list(filter(search.may_recall, hits)))[:limit]

    facts = reader.search_facts(*query, DEPTH) if scope.fact_count else []
    documents = find(DOCUMENT_KINDS, round(DEPTH / LEAST_PLACE))
    documents = documents[: bisect_left(list(accumulate(map(_places, documents))), DEPTH) + 1]
    floor = search.floor([*facts, *documents])
    # A turn such as "Yes, last May" means what the one beside it does.
    spoken = {hit.id for hit in documents if hit.kind == "transcript" and floor.admits(hit)}
    beside = {(hit.document_id, hit.id + step) for hit in documents if hit.id in spoken for step in (-1, 1)}
    asked = {fold(text).strip() for text in search.texts}
    past = [hit for hit in find(["exchange"], DEPTH) if fold(hit.text).strip() not in asked][:PAST_TURNS]
    return [
        [_found(_known(scope, hit.fact), hit, floor.admits(hit)) for hit in facts if not hit.fact.done],
        [
            _found(_passage(scope, hit), hit, floor.admits(hit) or (hit.document_id, hit.id) in beside)
            for hit in documents
        ],
        [_unless_replaced(_found(_passage(scope, h), h, floor.admits(h)), reader, query[0]) for h in past],
        [_found(_passage(scope, hit), hit, floor.admits(hit)) for hit in find(["episode"], EPISODES)],
    ]


def attached(scope: Scope, document_id: str, search: Search, most: int) -> list[Item]:
    """The file in order if it has at most so many passages; else those that match, and then its start."""
    with open_scope(scope).read() as reader:
        if reader is None:
            return []
        passages = reader.document_passages(document_id, limit=most + 1)
        if len(passages) > most:
            hits = reader.search(*next(iter(search.each())), max(most // 2, 1), document_ids=[document_id])
            passages = [*filter(search.floor(hits).admits, hits), *passages]
    return merged([[replace(_passage(scope, passage), kind="attachment") for passage in passages]])


def merged(rankings: Iterable[Sequence[Item]]) -> list[Item]:
    """By rank, since the scores of different searches don't compare. Of equals, hearsay goes last."""
    ranks = (
        sorted(filter(None, rank), key=lambda item: (item.hearsay, -(item.similarity or 0)))
        for rank in zip_longest(*rankings)
    )
    unique: dict[tuple[str, str], Item] = {}
    for item in sorted(chain.from_iterable(ranks), key=lambda item: bool(item.unfit)):
        unique.setdefault(item.key, item)
    return list(unique.values())


def _is_due(fact: Fact, now: datetime) -> bool:
    return fact.due_at is not None and now - DUE_AFTER <= fact.due_at <= now + DUE_BEFORE


def _existing(scope: Scope, hits: list[Hit]) -> list[Hit]:
    kept = without_deleted(scope, [{"document_id": hit.document_id, "hit": hit} for hit in hits])
    return [each["hit"] for each in kept]


def _found(item: Item, hit: Hit | FactHit, near: bool) -> Item:
    return replace(item, unfit=None if near else "irrelevant", similarity=hit.similarity)


def _unless_replaced(item: Item, reader: Reader, query: str) -> Item:
    """A past turn whose fact has been superseded is shown only to a question about the past."""
    source = item.reference["document_id"]
    if item.unfit or not any(fact.superseded_by for fact in reader.facts(source=source, superseded=True)):
        return item
    if _ABOUT_THE_PAST.search(fold(query)):
        return replace(item, label=f"{item.label}, no longer true", hearsay=True)
    return replace(item, unfit="outdated")


def _places(passage: StoredPassage) -> float:
    share = len(passage.text) / PLACE_CHARACTERS
    return min(1, max(LEAST_PLACE, share)) if passage.kind == "transcript" else 1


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


def _known(scope: Scope, fact: Fact) -> Item:
    return _fact(scope, fact, "agenda" if fact.kind == "agenda" else "fact")


def _passage(scope: Scope, passage: StoredPassage) -> Item:
    hit = passage_hit(scope, passage) | (signals(passage) if isinstance(passage, Hit) else {"score": 0.0})
    where = [f"{name} {passage.locator[name]}" for name in ("page", "sheet") if name in passage.locator]
    past = "past conversation" if passage.kind == "exchange" else ""
    # An untitled note is named by its first words.
    title = "" if passage.text.startswith(passage.title.rstrip("…")) else passage.title
    stated = passage.speaker == "user" and not _ONLY_QUESTION.fullmatch(passage.text.strip())
    label = (_shared_name(scope), past or title, *where, passage.locator.get("heading"))
    return Item(
        "episode" if passage.kind == "episode" else "passage",
        reference(hit),
        passage.text,
        passage.at,
        label=", ".join(dict.fromkeys(str(part) for part in label if part)),
        speaker="" if past and passage.speaker == "user" else passage.speaker or "",
        hit=hit,
        hearsay=passage.kind == "episode" or (bool(past) and not stated),
        places=_places(passage),
    )


def _shared_name(scope: Scope) -> str:
    return "" if scope.kind == Scope.Kind.PERSONAL else scope.name
