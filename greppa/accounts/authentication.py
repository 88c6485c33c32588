"""How a request or a socket becomes an actor: a bearer key, or the login cookie with its CSRF token."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import wraps
from importlib import import_module

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponseBase, parse_cookie
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from ninja.security import APIKeyCookie, HttpBearer

from greppa.accounts import tokens
from greppa.accounts.actors import Actor
from greppa.accounts.models import ApiKey, User
from greppa.base.errors import Forbidden, Unauthorized
from greppa.base.joined import Joined

View = Callable[..., HttpResponseBase]

_KEY = Joined(ApiKey, ("user",), "digest = %s")


class ApiRequest(HttpRequest):
    """The type of `request` in API routes."""

    auth: Actor


def page_actor(request: HttpRequest) -> Actor:
    """The person who is logged in."""
    if not isinstance(request.user, User):
        raise Unauthorized("You are logged out. Log in and try again.")
    actor = Actor(request.user)
    actor.spend_request()
    return actor


def actor_page(view: View) -> View:
    """Makes a page that needs a login and is never cached. The view is given the actor after the request."""

    @login_required
    @never_cache
    @wraps(view)
    def as_actor(request: HttpRequest, **path: object) -> HttpResponseBase:
        return view(request, page_actor(request), **path)

    return as_actor


def actor_action(view: View) -> View:
    """An `actor_page` that only takes a POST."""
    return actor_page(require_POST(view))


def authenticate_bearer(authorization: str) -> Actor:
    """The actor behind an Authorization header."""
    scheme, _, secret = authorization.partition(" ")
    key = _KEY.first(tokens.digest(secret.strip()))
    if scheme.lower() != "bearer" or key is None or not (actor := Actor(key.user, key)).is_valid:
        raise Unauthorized("The API key is unknown, expired or revoked. Send `Authorization: Bearer KEY`.")
    return actor


class BearerKey(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Actor:
        actor = authenticate_bearer(request.headers["Authorization"])
        actor.spend_request()
        return actor


class LoginCookie(APIKeyCookie):
    param_name = settings.SESSION_COOKIE_NAME

    def __call__(self, request: HttpRequest) -> Actor | None:
        # Without a cookie the cause is the missing login, not the missing CSRF token.
        return super().__call__(request) if self.param_name in request.COOKIES else None

    def authenticate(self, request: HttpRequest, key: str | None) -> Actor:
        return page_actor(request)


@dataclass(frozen=True, slots=True)
class Credentials:
    """A long-lived connection keeps these rather than its actor, so that it can check them again."""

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
