"""Each working request again, with one value at a time replaced by one that libraries tend to choke on."""

from dataclasses import replace
from urllib.parse import parse_qsl, quote

import pytest
from django.test import Client

from tests.accounts.people import browser
from tests.isolation.cases import ADMINISTRATORS, AT, OWNED, PERSONAL, PLACEHOLDER, PUBLIC
from tests.isolation.test_routes import rolled_back

TEXTS = ["a\0", "\ud800", "9" * 5000]
TIMES = ["0001-01-01T00:00+14:00", "9999-12-31T23:59-12:00", "9999-12-31"]


def spoiled(value):
    """Copies of a JSON value, each with one bad leaf."""
    if isinstance(value, dict):
        return [value | {name: bad} for name in value if name != "file" for bad in spoiled(value[name])]
    if isinstance(value, list):
        return [[bad] for bad in spoiled(value[0])]
    if isinstance(value, int):
        return [-1, 10**30]
    return TIMES if value == AT else TEXTS if isinstance(value, str) else []


def variants(case):
    for body in spoiled(case.body):
        # A form is bytes, which cannot hold a lone surrogate.
        if (case.is_api and "file" not in body) or "\\ud800" not in ascii(body):
            yield replace(case, body=body)
    path, _, query = case.path.partition("?")
    for found in PLACEHOLDER.finditer(path):
        yield replace(case, path=path.replace(found[0], "a%00"))
    for name, _ in parse_qsl(query, keep_blank_values=True):
        for bad in ("a\0", "9" * 30):
            yield replace(case, path=f"{path}?{name}={quote(bad)}")


@pytest.mark.slow
def test_no_value_makes_the_server_fail(world, impatient):
    failed = []
    for person, cases in ((world.owner, OWNED + PERSONAL), (world.root, ADMINISTRATORS), (None, PUBLIC)):
        client = browser(person.user) if person else Client()
        client.raise_request_exception = False
        for case in (variant for good in cases for variant in variants(good)):
            with rolled_back():
                response = case.send(client, (person or world.owner).ids)
            if response.status_code == 500:
                failed.append(f"{case!r:.200}")
    assert not failed, "\n".join(failed)
