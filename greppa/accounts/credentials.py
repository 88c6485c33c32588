"""A long-lived connection keeps its credentials rather than its actor, so that it can check them again."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import import_module

from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest, parse_cookie

from greppa.accounts.actors import Actor
from greppa.accounts.keys import authenticate_bearer
from greppa.accounts.models import User
from greppa.base.errors import Forbidden, Unauthorized


@dataclass(frozen=True, slots=True)
class Credentials:
    authorization: str = field(default="", repr=False)
    session_key: str | None = field(default=None, repr=False)

    def authenticate(self) -> Actor:
        if self.authorization:
            return authenticate_bearer(self.authorization)
        request = HttpRequest()
        request.session = import_module(settings.SESSION_ENGINE).SessionStore(self.session_key)
        if not isinstance(user := get_user(request), User):
            raise Unauthorized("You are not logged in. Log in, or send `Authorization: Bearer KEY`.")
        return Actor(user)


def request_credentials(request: HttpRequest, actor: Actor) -> Credentials:
    """Those by which a request has just been found to be this actor."""
    if actor.key:
        return Credentials(request.headers["Authorization"])
    return Credentials(session_key=request.session.session_key)


def socket_credentials(raw_headers: Iterable[tuple[bytes, bytes]]) -> Credentials:
    """A browser sends its cookie from any site's page, so a cookie counts only with our own Origin."""
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in raw_headers}
    if headers.get("authorization", "").lower().startswith("bearer"):
        return Credentials(headers["authorization"])
    origin = headers.get("origin", "")
    ours = (f"http://{headers.get('host')}", f"https://{headers.get('host')}", *settings.CSRF_TRUSTED_ORIGINS)
    if origin not in ours:
        raise Forbidden("The socket needs a bearer key, or the login cookie with this site's Origin.")
    return Credentials(session_key=parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME))
