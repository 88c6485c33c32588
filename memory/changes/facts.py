"""The changes to facts. What a new fact supersedes is settled here, against the generation that takes it."""

from dataclasses import asdict, replace
from datetime import datetime
from typing import Any

from numpy.typing import NDArray

from memory.changes.kinds import ChangeKind, Payload, define
from memory.statements.topics import replaces
from memory.store import Fact, Writer

_TIMES = ("learned_at", "expires_at", "due_at")


def encoded(fields: dict[str, Any]) -> Payload:
    return fields | {name: fields[name].isoformat() for name in _TIMES if fields.get(name)}


def decoded(fields: Payload) -> dict[str, Any]:
    return fields | {name: datetime.fromisoformat(fields[name]) for name in _TIMES if fields.get(name)}


def to_payload(fact: Fact, *, personal: bool) -> Payload:
    return {"id": fact.id, "fields": encoded(asdict(fact)), "personal": personal}


def _texts(payload: Payload) -> list[str]:
    return [payload["fields"]["text"]] if "text" in payload["fields"] else []


def _put(writer: Writer, payload: Payload, vectors: NDArray[Any] | None, model: str) -> None:
    fact = Fact(**decoded(payload["fields"]))
    if writer.fact(fact.id):
        return
    # In a shared scope, "I" is another person each time.
    current = writer.facts(expired=True) if payload["personal"] else []
    same_slot = (old for old in current if fact.slot and old.slot == fact.slot)
    same_words = (old for old in current if not (fact.slot and old.slot) and replaces(fact.text, old.text))
    if old := next(same_slot, None) or next(same_words, None):
        fact = replace(fact, supersedes=old.id, pinned=fact.pinned or old.pinned)
    writer.put_fact(fact, None if vectors is None else vectors[0], model)


def _update(writer: Writer, payload: Payload, vectors: NDArray[Any] | None, model: str) -> None:
    writer.update_fact(
        payload["id"], decoded(payload["fields"]), None if vectors is None else vectors[0], model
    )


def _delete(writer: Writer, payload: Payload, *_: object) -> None:
    for id_ in payload["ids"]:
        writer.delete_fact(id_)


PUT_FACT = define(ChangeKind("put_fact", _put, _texts))
UPDATE_FACT = define(ChangeKind("update_fact", _update))
REWORD_FACT = define(ChangeKind("reword_fact", _update, _texts, erases=True))
DELETE_FACTS = define(ChangeKind("delete_facts", _delete, erases=True))
