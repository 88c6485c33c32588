"""Searching scopes. Each file is searched alone, after access to it is decided, and rankings merge by rank.

A scope that answered by keyword only, or not at all, is named in the result.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from greppa.accounts.actors import Actor
from greppa.base.errors import BadRequest, Refusal
from greppa.base.text import checked_text
from memory.models import Scope
from memory.recall import questions
from memory.recall.chats import with_chat_titles
from memory.recall.finding import Finder, Query, queries_for, shortfall, warning
from memory.recall.hits import HitJson, fact_hit, passage_hit, signals
from memory.recall.importing import import_warnings
from memory.scopes.access import ScopeRef, access_scope
from memory.scopes.files import open_scope
from memory.store import fuse

DEFAULT_LIMIT = 8
LARGEST_LIMIT = 100
# A question with a page pasted into it.
QUERY_CHARACTERS = 100_000


@dataclass
class Recalled:
    hits: list[HitJson] = field(default_factory=list)
    facts: list[HitJson] = field(default_factory=list)
    # Each {scope_id, code, message}. The code is `keyword_only`, `partly_embedded`, or that of a refusal.
    # `not_reranked` is about the whole search, and has an empty scope_id.
    warnings: list[dict[str, str]] = field(default_factory=list)


def search(
    actor: Actor,
    scope_ids: Iterable[ScopeRef],
    query: str,
    limit: int = DEFAULT_LIMIT,
    kinds: Collection[str] | None = None,
    *,
    facts: int = 0,
    exclude_origin: UUID | str | None = None,
    document_ids: Collection[UUID | str] | None = None,
    during: tuple[datetime, datetime] | None = None,
) -> Recalled:
    """The best `limit` passages of those kinds of document, and the best `facts` current facts.

    Facts are in no document and have no one date, so a search that is limited to either finds none.
    Raises a refusal only if none of the scopes could be searched.
    """
    checked_text(query, name="query", limit=QUERY_CHARACTERS)
    if not 1 <= limit <= LARGEST_LIMIT:
        raise BadRequest(f"The limit must be between 1 and {LARGEST_LIMIT}.")
    facts = facts if document_ids is None and during is None else 0
    scopes: dict[UUID, Scope] = {}
    refusals: dict[str, Refusal] = {}
    for ref in scope_ids:
        try:
            scope = access_scope(actor, ref)
            scopes[scope.id] = scope
        except Refusal as refusal:
            refusals[str(ref)] = refusal

    filled = [scope for scope in scopes.values() if scope.passage_count or (facts and scope.fact_count)]
    [asked] = queries_for([query], filled, datetime.now(ZoneInfo(actor.user.time_zone)))
    filters = {
        "exclude_origin": str(exclude_origin) if exclude_origin else None,
        "document_ids": None if document_ids is None else [str(id_) for id_ in document_ids],
        "during": during,
    }
    recalled, passages, found_facts = Recalled(), [], []
    for scope in filled:
        try:
            with open_scope(scope).read() as reader:
                assert reader
                finder = Finder(scope, reader)
                found, known = _passages(finder, asked, limit, kinds, filters), finder.facts(asked, facts)
        except Refusal as refusal:
            refusals[str(scope.id)] = refusal
            del scopes[scope.id]
            continue
        passages.append(found)
        found_facts.append([fact_hit(scope, hit.fact) | signals(hit) for hit in known])
        recalled.warnings += shortfall(scope, asked)

    if refusals and not scopes:
        raise next(iter(refusals.values()))
    recalled.warnings += asked.warnings + import_warnings(scopes.values())
    recalled.warnings += [warning(ref, refusal.code, refusal.message) for ref, refusal in refusals.items()]
    recalled.hits = with_chat_titles(actor, questions.behind_documents(_merged(passages), query)[:limit])
    recalled.facts = _merged(found_facts)[:facts]
    return recalled


def _passages(
    finder: Finder, query: Query, limit: int, kinds: Collection[str] | None, filters: dict[str, Any]
) -> list[HitJson]:
    """Where the user's own questions take places, the documents that they crowded out follow."""

    def best(kinds: Collection[str] | None) -> list[HitJson]:
        found = finder.passages(query, limit, kinds, **filters)
        return [passage_hit(finder.scope, hit) | signals(hit) for hit in found]

    hits = best(kinds)
    if not any(questions.is_own_question(hit, query.text) for hit in hits):
        return hits
    held = {hit["id"] for hit in hits}
    documents = best([kind for kind in questions.DOCUMENT_KINDS if kinds is None or kind in kinds])
    return hits + [hit | {"score": hits[-1]["score"]} for hit in documents if hit["id"] not in held]


def _merged(rankings: list[list[HitJson]]) -> list[HitJson]:
    """Scores of different files don't compare. Among hits of one rank, the nearer to the query goes first."""
    rankings = [ranking for ranking in rankings if ranking]
    if len(rankings) == 1:
        return rankings[0]
    places = [[(scope, rank) for rank in range(len(ranking))] for scope, ranking in enumerate(rankings)]
    hits = [rankings[scope][rank] | {"score": score} for (scope, rank), score in fuse(places)]
    return sorted(hits, key=lambda hit: (-hit["score"], -(hit["similarity"] or 0) - hit["coverage"]))
