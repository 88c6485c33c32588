"""The shapes that every API route shares."""

from typing import Generic, TypeVar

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
