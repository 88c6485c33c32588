"""A random token for every state of a file's passages and vectors, with the few states that led to it.

Two files have the same token only if one is a copy of the other. A write that lost a race, or a copy that
went its own way, drew other tokens, so what is cached under a token never describes different content.
"""

import json
import secrets
from typing import Any

import apsw

# A process that is further behind than this reads the scope afresh. They fit in one page.
KEPT = 64


def add(db: apsw.Connection, removed: list[range]) -> None:
    """Record a state that follows from the last by removing these passage ids and appending new ones."""
    db.execute(
        "INSERT INTO revisions(token, removed) VALUES (?, ?)",
        (secrets.token_bytes(16), json.dumps([(ids.start, ids.stop) for ids in removed])),
    )
    db.execute("DELETE FROM revisions WHERE number <= ?", (db.last_insert_rowid() - KEPT,))


def restart(db: apsw.Connection) -> None:
    """Record a state that follows from no other."""
    db.execute("DELETE FROM revisions")
    add(db, [])


def tokens(db: apsw.Connection) -> list[Any]:
    """The file's own token, then those of its ancestors."""
    return [token for (token,) in db.execute("SELECT token FROM revisions ORDER BY number DESC")]


def removed_since(db: apsw.Connection, token: bytes) -> list[range]:
    rows = db.execute(
        "SELECT removed FROM revisions WHERE number > (SELECT number FROM revisions WHERE token = ?)",
        (token,),
    )
    return [range(*ids) for (removed,) in rows for ids in json.loads(removed)]
