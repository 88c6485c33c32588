"""A running installation with a scripted model, for tests that break nothing in it."""

import itertools
from functools import cache

import psycopg
import pytest
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from psycopg.rows import dict_row

from greppa.accounts import tokens
from tests.support.installation import PASSWORD, Installation
from tests.support.model import ScriptedModel
from tests.support.readers import TRANSPORTS, Follower

_numbers = itertools.count()
# What `adduser` and `addkey` store, without starting two processes for each person.
_NEW_PERSON = """
WITH person AS (
    INSERT INTO accounts_user (username, password, first_name, last_name, email, is_superuser, is_staff,
        is_active, date_joined, time_zone, time_zone_chosen)
    VALUES (%s, %s, '', '', '', false, false, true, now(), 'UTC', false) RETURNING id
)
INSERT INTO accounts_apikey (id, user_id, name, prefix, digest, read_only, created_at)
SELECT gen_random_uuid(), id, 'test', %s, %s, false, now() FROM person
"""


@cache
def _password_hash():
    return PBKDF2PasswordHasher().encode(PASSWORD, tokens.new())


class Live(Installation):
    def __init__(self, model, **env):
        super().__init__(env=model.env | env)
        self.model = model

    def sql(self, statement, *values):
        with psycopg.connect(self.postgres.url(), autocommit=True, row_factory=dict_row) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    def person(self):
        return Person(self, f"person{next(_numbers)}")


class Person:
    def __init__(self, site, name):
        self.site, self.name = site, name
        self.key = f"grp_{tokens.new()}"
        site.sql(_NEW_PERSON, name, _password_hash(), self.key[:10], tokens.digest(self.key))
        self.http = site.client(self.key)

    def ask(self, message="hi", **fields):
        """Returns the answer's id."""
        response = self.http.post("/chat", json={"message": message, **fields})
        assert response.status_code == 202, response.text
        return response.json()["message_id"]

    def message(self, message_id):
        return self.http.get(f"/messages/{message_id}").raise_for_status().json()

    def events(self, transport, message_id, after=None):
        return transport(self.site.url, self.key, message_id, after)

    def follow(self, message_id):
        """One follower on each transport."""
        return [Follower(transport, self.site.url, self.key, message_id) for transport in TRANSPORTS]


@pytest.fixture(scope="session")
def _live():
    with ScriptedModel() as model, Live(model, GREPPA_RATE_LIMITS="false") as site:
        site.start_all()
        site.owner = site.person()
        yield site


@pytest.fixture
def live(_live):
    _live.model.reset()
    return _live
