"""An audit entry is written in the transaction of the change that it records."""

from greppa.accounts.models import AuditEntry, Org, User


def audit(
    action: str, *, by: User | None, org: Org | None = None, subject: User | None = None, **detail: object
) -> None:
    words = {name: str(value) for name, value in detail.items()}
    AuditEntry.objects.create(action=action, user=by, org=org, subject=subject, detail=words)
