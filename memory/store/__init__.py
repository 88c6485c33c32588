"""A scope as one SQLite file: documents, facts, vectors and keyword indexes. No Django, no model calls."""

from memory.store.cache import HotCache, hot_cache
from memory.store.checks import validate
from memory.store.documents import embedding_texts
from memory.store.errors import InvalidChange, InvalidFile, NewerFormat, StoreError
from memory.store.fusion import fuse
from memory.store.reader import Reader
from memory.store.records import (
    DOCUMENT_KINDS,
    FACT_KINDS,
    Document,
    Fact,
    FactHit,
    Hit,
    Info,
    Passage,
    Progress,
    SearchMode,
    StoredPassage,
    Unembedded,
)
from memory.store.schema import FORMAT_VERSION
from memory.store.writer import Writer, adopt, make_portable

__all__ = [
    "DOCUMENT_KINDS",
    "FACT_KINDS",
    "FORMAT_VERSION",
    "Document",
    "Fact",
    "FactHit",
    "Hit",
    "HotCache",
    "Info",
    "InvalidChange",
    "InvalidFile",
    "NewerFormat",
    "Passage",
    "Progress",
    "Reader",
    "SearchMode",
    "StoreError",
    "StoredPassage",
    "Unembedded",
    "Writer",
    "adopt",
    "embedding_texts",
    "fuse",
    "hot_cache",
    "make_portable",
    "validate",
]
