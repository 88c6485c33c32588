"""An import lists its chats before memory has them. Whoever searches meanwhile is told so."""

from collections.abc import Iterable

from greppa.base.database import first_row
from memory.models import Scope
from memory.recall.finding import warning
from memory.work.jobs import IMPORT

_WAITING = "SELECT 1 FROM jobs_job WHERE kind = %s AND owner = %s LIMIT 1"
_MESSAGE = "An import is still under way, so some of what it brings cannot be recalled yet."


def import_warnings(scopes: Iterable[Scope]) -> list[dict[str, str]]:
    """At most one. Imported chats go only into private scopes, and all of those have the same owner."""
    own = next((scope for scope in scopes if scope.is_private), None)
    if own and first_row(_WAITING, IMPORT.name, str(own.user_id)):
        return [warning(own.id, "importing", _MESSAGE)]
    return []
