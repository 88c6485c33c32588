"""An import lists its chats before memory has them. Whoever searches meanwhile is told so."""

from collections.abc import Iterable

from greppa.base.database import first_row
from memory.models import Scope
from memory.recall.finding import warning
from memory.work.jobs import IMPORT

_WAITING = "SELECT 1 FROM jobs_job WHERE kind = %s AND owner = %s LIMIT 1"
# In the past tense, because an answer keeps it.
_MESSAGE = "An import was under way, so some of what it brings could not be recalled yet."


def is_importing(user_id: int | None) -> bool:
    return bool(first_row(_WAITING, IMPORT.name, str(user_id)))


def import_warnings(scopes: Iterable[Scope]) -> list[dict[str, str]]:
    """At most one. Imported chats go only into private scopes, and all of those have the same owner."""
    own = next((scope for scope in scopes if scope.is_private), None)
    return [warning(own.id, "importing", _MESSAGE)] if own and is_importing(own.user_id) else []
