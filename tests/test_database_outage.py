"""Postgres may go away at any step of a query, also one whose errors Django does not translate."""

import psycopg
import pytest
from django.db import connection


@pytest.mark.django_db(transaction=True)
def test_a_request_is_told_to_try_again_if_postgres_ends_while_a_cursor_closes(api, monkeypatch):
    close = psycopg.ServerCursor.close

    def close_too_late(cursor):
        with psycopg.connect(**connection.get_connection_params()) as other:
            other.execute("SELECT pg_terminate_backend(%s, 5000)", [cursor.connection.info.backend_pid])
        close(cursor)

    note = {"text": "The boiler code is 7741."}
    with monkeypatch.context() as patch:
        patch.setattr(psycopg.ServerCursor, "close", close_too_late)
        assert api.call("POST", "/scopes/me/documents", note).status_code == 503
    assert api.call("GET", "/scopes/me/documents").json()["items"] == []
    assert api.call("POST", "/scopes/me/documents", note).status_code == 202
