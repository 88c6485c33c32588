"""The shapes that every API route shares."""

from typing import Any, Generic, TypeVar

from ninja import Schema

T = TypeVar("T")


class Cause(Schema):
    code: str
    message: str


class ErrorOut(Schema):
    error: Cause


class Listing(Schema, Generic[T]):
    items: list[T]
    next: str | None = None


def replies(status: int, schema: Any) -> dict[Any, Any]:
    """A route's `response`: its reply, and the refusals that any route may give."""
    return {status: schema, frozenset({400, 401, 403, 404, 409, 413, 429, 503}): ErrorOut}
