"""An owner, a teammate and an outsider, and an API client for each."""

import json

import pytest
from django.test import Client

from greppa.accounts.actors import Actor
from greppa.accounts.keys import create_key
from greppa.accounts.models import Membership, Org, Role, User


class Api(Client):
    """Django's test client, under /api/v1 with a bearer key and JSON bodies."""

    def __init__(self, user, **restrictions):
        self.user = user
        self.key, self.secret = create_key(user=user, name="test", **restrictions)
        self.actor = Actor(user, self.key)
        super().__init__(headers={"Authorization": f"Bearer {self.secret}"})

    def call(self, method, path, body=None, **extra):
        data = "" if body is None else json.dumps(body, default=str)
        return self.generic(method, f"/api/v1{path}", data, "application/json", **extra)


@pytest.fixture
def owner(transactional_db):
    return User.objects.create_user("owner")


@pytest.fixture
def teammate(transactional_db):
    return User.objects.create_user("teammate")


@pytest.fixture
def outsider(transactional_db):
    return User.objects.create_user("outsider")


@pytest.fixture
def org(owner, teammate):
    org = Org.objects.create(name="Workshop")
    Membership.objects.create(org=org, user=owner, role=Role.OWNER)
    Membership.objects.create(org=org, user=teammate, role=Role.MEMBER)
    return org


@pytest.fixture
def api(owner):
    return Api(owner)
