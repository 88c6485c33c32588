"""Facts and their history.

Facts that replace one another form a chain, ordered by when they were learned, and only its last is current.
Every write relinks the chains that it touched, so a chain never has two current facts. It has none only if
its last is an ending.
"""

import json
from collections.abc import Collection
from dataclasses import asdict, fields
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfoNotFoundError

import apsw
import numpy as np

from memory.statements.repeats import InvalidRule
from memory.store import keywords, vectors
from memory.store.errors import InvalidChange
from memory.store.fusion import DEPTH, best, fuse
from memory.store.records import FACT_KINDS, Fact, FactHit, from_micros, to_micros
from memory.store.words import Keywords, spelling

_FIELDS = tuple(field.name for field in fields(Fact))
_TIMES = ("learned_at", "expires_at", "due_at")
EDITABLE = frozenset(_FIELDS) - {"id", "supersedes", "superseded_by"}
_FLAGS = ("done", "pinned", "always", "ending")
CURRENT = "(superseded_by IS NULL AND NOT ending)"
LIVE = f"{CURRENT} AND (expires_at IS NULL OR expires_at > :now)"
OF_KINDS = "(:kinds IS NULL OR kind IN (SELECT value FROM json_each(:kinds)))"


def put(db: apsw.Connection, fact: Fact, vector: bytes | None) -> None:
    if fact.kind not in FACT_KINDS:
        raise InvalidChange(f"A fact's kind is one of {', '.join(FACT_KINDS)}.")
    if not fact.id or not fact.text.strip() or fact.learned_at is None:
        raise InvalidChange("A fact needs an id, text, and the time when it was learned.")
    if problem := timing_problem(fact):
        raise InvalidChange(problem)
    row = asdict(fact) | {name: to_micros(getattr(fact, name)) for name in _TIMES}
    number, old_chain, old_slot = _place(db, fact.id)
    _, replaced_chain, replaced_slot = _place(db, fact.supersedes)
    slot = fact.slot or replaced_slot
    if slot:
        chain = f"slot:{slot}"
    else:
        chain = replaced_chain or (old_chain if old_chain and not old_slot else f"fact:{fact.id}")
    delete(db, "id = ?", (fact.id,))
    if replaced_chain:
        db.execute("UPDATE facts SET chain = ?, slot = ? WHERE chain = ?", (chain, slot, replaced_chain))
    row |= {"number": number, "chain": chain, "slot": slot, "spelling": spelling(fact.text), "vector": vector}
    db.execute(f"INSERT INTO facts({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
    db.execute(
        "INSERT INTO fact_index(rowid, words) SELECT * FROM fact_words WHERE number = ?",
        (db.last_insert_rowid(),),
    )
    _relink(db, chain)


def timing_problem(fact: Fact) -> str:
    """Why its repeat or its zone cannot be used, if so."""
    try:
        if timing := fact.timing_for("UTC", follows=False):
            timing.check()
    except InvalidRule as error:
        return str(error)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return "The item's time zone is unknown."
    return ""


def _place(db: apsw.Connection, id: str | None) -> tuple[Any, Any, Any]:
    return db.execute("SELECT number, chain, slot FROM facts WHERE id = ?", (id,)).get or (None, None, None)


def delete(db: apsw.Connection, clause: str, values: "apsw.Bindings") -> int:
    rows = db.execute(f"SELECT number, chain FROM facts WHERE {clause}", values).fetchall()
    for number, _ in rows:
        db.execute(
            """INSERT INTO fact_index(fact_index, rowid, words)
            SELECT 'delete', * FROM fact_words WHERE number = :number;
            DELETE FROM facts WHERE number = :number""",
            {"number": number},
        )
    for chain in {chain for _, chain in rows}:
        _relink(db, chain)
    return len(rows)


def _relink(db: apsw.Connection, chain: "apsw.SQLiteValue") -> None:
    db.execute(
        """UPDATE facts SET supersedes = earlier, superseded_by = later
        FROM (
            SELECT number, lag(id) OVER learned AS earlier, lead(id) OVER learned AS later
            FROM facts WHERE chain = ? WINDOW learned AS (ORDER BY learned_at, number)
        ) AS links
        WHERE facts.number = links.number AND (supersedes IS NOT earlier OR superseded_by IS NOT later)""",
        (chain,),
    )


def select(db: apsw.Connection, clause: str, values: "apsw.Bindings") -> list[Fact]:
    """Matching facts, the latest learned first."""
    sql = f"SELECT {', '.join(_FIELDS)} FROM facts WHERE {clause} ORDER BY learned_at DESC, number DESC"
    return [_fact(dict(zip(_FIELDS, row, strict=True))) for row in db.execute(sql, values)]


def _fact(row: dict[str, Any]) -> Fact:
    row |= {name: from_micros(row[name]) for name in _TIMES}
    row |= {name: bool(row[name]) for name in _FLAGS}
    return Fact(**row)


def filters(kinds: Collection[str] | None, now: datetime) -> dict[str, "apsw.SQLiteValue"]:
    """The values that LIVE and OF_KINDS take."""
    return {"kinds": None if kinds is None else json.dumps(list(kinds)), "now": to_micros(now)}


def search(
    db: apsw.Connection,
    query: Keywords,
    vector: vectors.Floats | None,
    limit: int,
    values: dict[str, "apsw.SQLiteValue"],
    fluent: bool,
) -> list[FactHit]:
    """Unless its model is `fluent` in the query's language, `vector` only fills the places that are left."""
    rows: list[Any] = db.execute(
        f"SELECT number, id, length(text), vector FROM facts WHERE {LIVE} AND {OF_KINDS} ORDER BY number",
        values,
    ).fetchall()
    if not rows:
        return []
    numbers, ids, sizes, stored = zip(*rows, strict=True)
    matches = keywords.match(db, "fact_terms", query.terms, np.array(numbers), np.array(sizes))
    depth = max(limit, DEPTH)
    rankings = [best(matches.scores, depth, above=0).tolist()]
    similarities = np.full(len(rows), -np.inf, dtype=np.float32)
    if vector is not None:
        matrix = np.frombuffer(b"".join(filter(None, stored)), dtype=np.int8).reshape(-1, len(vector))
        similarities[[blob is not None for blob in stored]] = vectors.cosines(matrix, vector)
        rankings.append(best(similarities, depth).tolist())
    if not fluent:
        rankings = [list(dict.fromkeys(row for ranking in rankings for row in ranking))]
        similarities[:] = -np.inf
    ranked = fuse(rankings)[:limit]
    chosen = json.dumps([numbers[row] for row, _ in ranked])
    facts = {fact.id: fact for fact in select(db, "number IN (SELECT value FROM json_each(?))", (chosen,))}
    coverages = matches.coverage(np.array([row for row, _ in ranked]))
    return [
        FactHit(
            facts[ids[row]],
            score,
            float(similarities[row]) if np.isfinite(similarities[row]) else None,
            coverage,
        )
        for (row, score), coverage in zip(ranked, coverages, strict=True)
    ]
