"""A long-lived connection keeps its credentials rather than its actor, so that it can check them again."""

from dataclasses import dataclass, field
from importlib import import_module

from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest

from greppa.accounts.actors import Actor
from greppa.accounts.keys import authenticate_bearer
from greppa.accounts.models import User
from greppa.base.errors import Unauthorized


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
