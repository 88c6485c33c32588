"""Searching one open scope. Nothing whose delete has been accepted is found, published or not."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from greppa.providers.embeddings import Vectors
from greppa.providers.search_models import search_models
from memory.models import Scope
from memory.recall.fluency import is_fluent
from memory.recall.hits import passage_hit
from memory.recall.references import without_deleted
from memory.recall.reranking import NOT_RERANKED, RERANKED, Reranking
from memory.scopes.access import ScopeRef
from memory.store import FactHit, Hit, Reader
from memory.store.languages import identify
from memory.work.embedding import embed_promptly

# How much further to look while the file still holds deleted documents, whose hits are dropped.
ERASING_MARGIN = 200


@dataclass(frozen=True)
class Query:
    text: str
    # None where no scope has vectors, or the embedder gave none. The search is then by keyword.
    vector: Vectors | None
    # In the asker's zone, by which the dates in the text are read.
    now: datetime
    # The embedding model, and whether it is multilingual and knows the language of the text.
    model: str
    fluent: bool
    # Shared by the queries of one search.
    reranking: Reranking | None

    @property
    def embedded(self) -> tuple[str, Vectors | None, str]:
        return self.text, self.vector, self.model

    @property
    def warnings(self) -> list[dict[str, str]]:
        """About the search as a whole, once it is over."""
        failed = self.reranking and self.reranking.failed
        return [warning("", "not_reranked", NOT_RERANKED)] if failed else []


def queries_for(texts: Sequence[str], scopes: Iterable[Scope], now: datetime) -> list[Query]:
    """The embedder is asked once, and only if one of the scopes could use its vectors."""
    model, reranker = search_models()
    usable = any(has_vectors(scope, model.name) for scope in scopes)
    vectors = embed_promptly(model, texts) if usable else None
    fluent = [vectors is not None and is_fluent(model, identify(text)) for text in texts]
    reranking = Reranking(reranker) if reranker else None
    return [
        Query(text, None if vectors is None else vectors[n], now, model.name, fluent[n], reranking)
        for n, text in enumerate(texts)
    ]


@dataclass(frozen=True)
class Finder:
    """The scope's row comes from `memory.scopes.access`, and the reader from `memory.scopes.files`."""

    scope: Scope
    reader: Reader

    def passages(self, query: Query, limit: int, kinds: Collection[str] | None, **filters: Any) -> list[Hit]:
        """`filters` are those of `Reader.search`."""
        depth = max(limit, RERANKED if query.reranking else 0) + ERASING_MARGIN * self.scope.erasing
        found = self.reader.search(
            *query.embedded, depth, kinds, now=query.now, fluent=query.fluent, **filters
        )
        hits = self._existing(found)
        return (query.reranking.reorder(query.text, hits) if query.reranking else hits)[:limit]

    def said(self, query: Query, **options: Any) -> list[Hit]:
        """`options` are those of `Reader.search_said`."""
        return self._existing(
            self.reader.search_said(*query.embedded, now=query.now, fluent=query.fluent, **options)
        )

    def facts(self, query: Query, limit: int) -> list[FactHit]:
        if not limit or not self.scope.fact_count:
            return []
        return self.reader.search_facts(*query.embedded, limit, now=query.now, fluent=query.fluent)

    def _existing(self, hits: list[Hit]) -> list[Hit]:
        if not self.scope.erasing:
            return hits
        kept = without_deleted(self.scope, [passage_hit(self.scope, hit) | {"hit": hit} for hit in hits])
        return [each["hit"] for each in kept]


def has_vectors(scope: Scope, model: str) -> bool:
    return bool(scope.embedded) and scope.embedding_model == model


def shortfall(scope: Scope, query: Query) -> list[dict[str, str]]:
    """The warning, if any, that a search of the scope with this query deserves."""
    vector = query.vector
    if scope.embedded and not has_vectors(scope, query.model):
        cause = "it was made with another embedding model, and is being embedded again"
    elif not scope.embedded:
        cause = "its vectors have yet to be made"
    elif vector is None:
        cause = "the embedding model is not answering"
    elif len(vector) != scope.dimension:
        cause = "the embedding model has changed under its name, so the administrator must re-embed it"
    elif scope.unembedded:
        done = f"{scope.embedded:,} of {scope.embedded + scope.unembedded:,} passages"
        message = f"“{scope.label}” is being embedded ({done}). The rest was searched by keyword only."
        return [warning(scope.id, "partly_embedded", message)]
    else:
        return []
    return [warning(scope.id, "keyword_only", f"“{scope.label}” was searched by keyword only: {cause}.")]


def warning(scope_id: ScopeRef, code: str, message: str) -> dict[str, str]:
    return {"scope_id": str(scope_id), "code": code, "message": message}
