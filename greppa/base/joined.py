"""A row with the rows that it points to, for the lookups that every request or answer starts with.

It gives what `select_related` does. The ORM would write the same query again each time, which for a hundred
columns takes about 8 ms.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Generic, TypeVar

from django.db import connection
from django.db.models import Model

from greppa.base.database import first_row

M = TypeVar("M", bound=Model)


class Joined(Generic[M]):
    def __init__(self, model: type[M], related: tuple[str, ...], where: str, **computed: str) -> None:
        """`related` names foreign keys. `where` is SQL, as is each `computed` attribute of the row."""
        table, keys = model._meta.db_table, {field.name: field for field in model._meta.concrete_fields}
        self._model, self._computed = model, computed
        self._related: dict[str, Any] = {name: keys[name].related_model for name in related}
        columns = [
            f'"{alias}"."{field.column}"'
            for alias, each in {table: model, **self._related}.items()
            for field in each._meta.concrete_fields
        ]
        joins = [
            f'LEFT JOIN {each._meta.db_table} AS "{name}" '
            f'ON "{name}".{each._meta.pk.column} = {table}.{keys[name].column}'
            for name, each in self._related.items()
        ]
        selected = ", ".join([*columns, *computed.values()])
        self._sql = f"SELECT {selected} FROM {table} {' '.join(joins)} WHERE {where}"

    def first(self, *values: object) -> M | None:
        if (row := first_row(self._sql, *values)) is None:
            return None
        cells = iter(row)
        found = _instance(self._model, cells)
        for name, model in self._related.items():
            if (pointed_to := _instance(model, cells)).pk is not None:
                setattr(found, name, pointed_to)
        for name, value in zip(self._computed, cells, strict=True):
            setattr(found, name, value)
        return found


def _instance(model: type[M], cells: Iterator[Any]) -> M:
    fields = model._meta.concrete_fields
    values = [
        field.from_db_value(cell, field, connection) if hasattr(field, "from_db_value") else cell
        for field, cell in zip(fields, islice(cells, len(fields)), strict=True)
    ]
    return model.from_db(connection.alias, [field.attname for field in fields], values)
