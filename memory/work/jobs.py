"""Memory's kinds of background work. `memory.tasks` says what each does."""

from greppa.jobs.kinds import Kind
from greppa.jobs.pools import EMBEDDING, LONG, LONG_PARSING, PARSING, QUICK
from memory.models import Scope

# The key of these is a scope's id.
DRAIN = Kind("memory.drain", QUICK)
READ = Kind("memory.read", PARSING)
READ_LONG = Kind("memory.read_long", LONG_PARSING)
EMBED = Kind("memory.embed", EMBEDDING)
COMPACT = Kind("memory.compact", QUICK)
# `memory.reminders` does this one: it makes the reminders that are due, and comes back for the next.
REMIND = Kind("memory.remind", QUICK, longest_wait=60)
# The survey asks again for a scope that is still due.
VERIFY = Kind("memory.verify", LONG, attempts=3)
# These outlive a scope, so their key is a name in the object store.
COLLECT = Kind("memory.collect", QUICK)
ERASE = Kind("memory.erase", QUICK)
DISCARD = Kind("memory.discard", QUICK)
# The key is the id of a model that an administrator has chosen for search.
TRY_MODEL = Kind("memory.try_model", LONG, attempts=2)
# An import's id. `chat.portability` runs it. Only runs in a row that got nowhere count, and an outage does
# not. More would only kill more workers.
IMPORT = Kind("memory.import", LONG, attempts=5)


def schedule(kind: Kind, scope: Scope, *, seconds: float = 0) -> None:
    kind.schedule(scope.id, owner=scope.user_id or str(scope.org_id), seconds=seconds)
