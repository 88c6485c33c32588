"""Recall: the one way in which the chat, the API and MCP search a scope."""

# ruff: noqa: F401

from memory.recall.finding import Finder, Query, queries_for, shortfall
from memory.recall.importing import import_warnings
from memory.recall.periods import period
from memory.recall.searching import DEFAULT_LIMIT, LARGEST_LIMIT, QUERY_CHARACTERS, Recalled, search
