"""API keys. A key is shown once; being long and random, it needs no slow hash."""

import hashlib
import secrets
from datetime import datetime
from uuid import UUID

from greppa.accounts.actors import Actor
from greppa.accounts.models import ApiKey, User
from greppa.base.errors import Unauthorized


def create_key(
    *,
    user: User,
    name: str,
    read_only: bool = False,
    scope_ids: list[UUID] | None = None,
    expires_at: datetime | None = None,
) -> tuple[ApiKey, str]:
    secret = f"grp_{secrets.token_urlsafe(32)}"
    key = ApiKey.objects.create(
        user=user,
        name=name,
        prefix=secret[:10],
        digest=_digest(secret),
        read_only=read_only,
        scope_ids=scope_ids,
        expires_at=expires_at,
    )
    return key, secret


def authenticate_bearer(authorization: str) -> Actor:
    """The actor behind an Authorization header."""
    scheme, _, secret = authorization.partition(" ")
    key = ApiKey.objects.select_related("user").filter(digest=_digest(secret.strip())).first()
    if scheme.lower() != "bearer" or key is None or not (actor := Actor(key.user, key)).is_valid:
        raise Unauthorized("The API key is unknown, expired or revoked. Send `Authorization: Bearer KEY`.")
    return actor


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
