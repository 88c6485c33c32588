"""Queries whose SQL is built once. On the way to a first token, building one costs more than running it."""

from collections.abc import Callable
from copy import copy
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model, QuerySet

M = TypeVar("M", bound=Model)


class _Slot(str):
    """Stands, by name, for a value that each call gives."""


class Prepared(Generic[M]):
    """`build` is called once, with a stand-in for each keyword.

    Those can stand where text reaches the driver unchanged: against a text field, in `Value` or `RawSQL`.
    """

    def __init__(self, build: Callable[..., QuerySet[M]]) -> None:
        self._build = build
        self._built: Any = None

    def __call__(self, **values: object) -> list[M]:
        if self._built is None:
            built = self._build(**{name: _Slot(name) for name in values})
            first = built.query.get_compiler(DEFAULT_DB_ALIAS)
            sql, slots = first.as_sql()
            assert {slot for slot in slots if isinstance(slot, _Slot)} == values.keys()
            self._built = built, first, sql, slots
        built, first, sql, slots = self._built
        # Django still turns the rows into models, through a compiler that already has its SQL.
        rows, compiler = built.all(), copy(first)
        compiler.connection = connections[DEFAULT_DB_ALIAS]
        compiler.as_sql = lambda: (sql, [values[slot] if isinstance(slot, _Slot) else slot for slot in slots])
        rows.query.get_compiler = lambda **_: compiler
        return list(rows)
