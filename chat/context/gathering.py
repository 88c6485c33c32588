"""Fetches one turn's candidates from the scopes that its user chose and may still read.

A source that fails or is late never fails the answer: it is named in a warning and in the trace.
"""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from chat.context import fetching, sources
from chat.context.candidates import merged, project_first
from chat.context.fetching import Fetch
from chat.context.files import File
from chat.context.items import Item
from chat.context.limits import Limits
from chat.context.opening import Opener
from chat.context.past import named_chats
from chat.context.reach import scopes_of
from chat.context.relevance import baseline
from chat.context.reporting import Reporter, start_reading
from chat.context.search import Search
from chat.context.shelf import Shelf
from chat.context.versions import told_apart
from chat.models import Message
from greppa.providers.spec import ModelSpec
from greppa.providers.tokens import TokenCounter
from memory.facts import profile
from memory.models import Document, Scope
from memory.recall import import_warnings, queries_for, shortfall
from memory.recall.finding import has_vectors

_Source = tuple[str, Scope, Fetch[list[Item]]]


@dataclass(frozen=True)
class Gathered:
    items: list[Item]
    files: list[File] = field(default_factory=list)
    # How many of the branch's attachments are not among the files.
    unread: int = 0
    # Whether the question names a document that has no text to show.
    lacks_named: bool = False
    # Whether memory has yet to get chats that are being imported.
    importing: bool = False


@dataclass
class Gatherer(Reporter):
    answer: Message
    model: ModelSpec
    count: TokenCounter
    now: datetime
    horizon: datetime | None

    def scopes(self) -> list[Scope]:
        """Read afresh each time, so that losing access takes effect between two searches."""
        return scopes_of(self.answer)

    def preferences(self, scopes: list[Scope]) -> list[Item]:
        """All of memory that a trivial turn gets."""
        own = [scope for scope in scopes if self._is_own(scope)]
        return [item for item in self._collect(self._standing(own, "")) if item.kind == "preference"]

    def everything(self, shelf: Shelf, question: Message, texts: Sequence[str], personal: bool) -> Gathered:
        opener = Opener(shelf, question, self.model, self)
        scopes = opener.wait(self.scopes)
        standing = self._standing(scopes, question.text)
        files, lacks_named = opener.files()
        search = self._search(texts, [*scopes, *(file.document.scope for file in files)])
        search = replace(search, personal=personal)
        if any(scope.is_private and scope.passage_count for scope in scopes):
            search = replace(search, named=named_chats(self.answer, question.text, scopes))
        recalling = self._recall(scopes, search)
        self._pass_on(importing := import_warnings(scopes))
        files = opener.filled(files, search)
        items = self._collect([*standing, *recalling])
        self._pass_on(search.queries[0].warnings)
        unread = len(shelf.attachments) - sum(file.origin != "named" for file in files)
        items = [item for item in items if not any(file.holds(item) for file in files)]
        among = shelf.everything(scopes)
        files = [
            replace(file, passages=told_apart(file.passages, among), matches=told_apart(file.matches, among))
            for file in files
        ]
        return Gathered(told_apart(items, among), files, unread, lacks_named, bool(importing))

    def search(
        self, query: str, kinds: Collection[str], during: tuple[datetime, datetime] | None
    ) -> list[Item]:
        """For the model's own search, which finds only what matches."""
        scopes = self.scopes()
        search = replace(self._search([query], scopes), kinds=kinds, during=during, deliberate=True)
        search = replace(search, named=named_chats(self.answer, query, scopes))
        items = self._collect(self._recall(scopes, search))
        self._pass_on(search.queries[0].warnings)
        return told_apart(items, Document.objects.filter(scope__in=scopes))

    def _is_own(self, scope: Scope) -> bool:
        """Whether it may say who the user is. What a project has learned does so only in its own chats."""
        here = scope.id == self.answer.conversation.project_id
        return scope.kind == Scope.Kind.PERSONAL or (scope.is_private and here)

    def _pass_on(self, warnings: list[dict[str, str]]) -> None:
        for warning in warnings:
            self.warn(warning["code"], warning["message"])

    def _standing(self, scopes: list[Scope], question: str) -> list[_Source]:
        choose = partial(profile.choose, model=self.model, now=self.now, count=self.count)
        read = partial(sources.standing, question=question, now=self.now, choose=choose)
        return [
            ("profile", scope, start_reading(scope, partial(read, scope, own=self._is_own(scope))))
            for scope in scopes
            if scope.fact_count
        ]

    def _recall(self, scopes: list[Scope], search: Search) -> list[_Source]:
        filled = [scope for scope in scopes if scope.passage_count or scope.fact_count]
        for scope in filled:
            self._pass_on(shortfall(scope, search.queries[0]))
        # What the profile has no room for competes by nearness alone, for a model that can pass over it.
        read, loose = sources.recalled, not (self.model.starter or search.deliberate)
        return [
            (
                "recall",
                scope,
                start_reading(
                    scope, partial(read, scope, search, rank_all_facts=loose and self._is_own(scope))
                ),
            )
            for scope in filled
        ]

    def _search(self, texts: Sequence[str], scopes: list[Scope]) -> Search:
        started = time.monotonic()
        queries = queries_for(texts, scopes, self.now)
        embedded, embedder = queries[0].vector is not None, queries[0].model
        if any(has_vectors(scope, embedder) for scope in scopes):
            self.note("embedding", None, "ok" if embedded else "failed", time.monotonic() - started, None)
        limits, conversation_id = Limits.of(self.model.context), str(self.answer.conversation_id)
        return Search(queries, limits, baseline(embedder) if embedded else 0, conversation_id, self.horizon)

    def _collect(self, started: list[_Source]) -> list[Item]:
        fetching.wait_for([fetch for _, _, fetch in started], self.check)
        for name, scope, fetch in started:
            self.report(name, scope, fetch, len(fetch.value or ()))
        given = merged(fetch.value or [] for name, _, fetch in started if name != "recall")
        found = merged(fetch.value or [] for name, _, fetch in started if name == "recall")
        if project_id := self.answer.conversation.project_id:
            found = project_first(found, str(project_id), Limits.of(self.model.context).passages // 2)
        keys, asked = {item.key for item in given}, {item.key for item in found if not item.unfit}
        given = [replace(item, asked_for=True) if item.key in asked else item for item in given]
        return [*given, *(item for item in found if item.key not in keys)]
