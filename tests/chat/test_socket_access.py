"""Who may open a socket, and what happens to it when they no longer may."""

import threading

import httpx2
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.installation import PASSWORD
from tests.support.model import Reply
from tests.support.readers import exchange, receive, socket


def log_in(live, person):
    browser = httpx2.Client(base_url=live.url, trust_env=False)
    browser.get("/accounts/login/")
    [csrf] = browser.cookies.values()
    form = {"login": person.name, "password": PASSWORD, "csrfmiddlewaretoken": csrf}
    assert browser.post("/accounts/login/", data=form).status_code == 302
    return browser


def cookie(browser):
    return {"Cookie": "; ".join(f"{name}={value}" for name, value in browser.cookies.items())}


def test_a_cookie_counts_only_with_our_origin(live):
    headers = cookie(log_in(live, live.owner))
    for origin in (None, "null", "http://elsewhere.example", "http://127.0.0.1:1"):
        with pytest.raises(InvalidStatus, match="403"):
            socket(live.url, headers=headers, origin=origin).__enter__()
    with socket(live.url, headers=headers, origin=live.url) as connection:
        assert exchange(connection, {"type": "ping"}) == {"type": "pong"}


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}])
def test_no_socket_without_a_valid_key(live, headers):
    with pytest.raises(InvalidStatus, match="403"):
        socket(live.url, headers=headers, origin=live.url).__enter__()


def test_logging_out_closes_an_idle_socket(live):
    browser = log_in(live, live.owner)
    with socket(live.url, headers=cookie(browser), origin=live.url) as connection:
        exchange(connection, {"type": "ping"})
        csrf = next(value for name, value in browser.cookies.items() if "csrf" in name)
        browser.post("/accounts/logout/", data={"csrfmiddlewaretoken": csrf})
        assert receive(connection)["data"]["code"] == "unauthorized"
        with pytest.raises(ConnectionClosed, match="4401"):
            receive(connection)


def test_a_deactivated_user_stops_hearing_a_running_answer(live):
    person = live.person()
    live.model.answers.append(Reply("One two", hold=(hold := threading.Event())))
    followers = person.follow(person.ask())
    for follower in followers:
        follower.wait_for("One")
    live.sql("UPDATE accounts_user SET is_active = false WHERE username = %s", person.name)
    assert [follower.finish().ending["data"]["code"] for follower in followers] == ["unauthorized"] * 2
    hold.set()


def test_a_watching_socket_hears_of_other_tabs_and_of_the_title(live):
    live.model.on_plain = lambda body: '"A friendly greeting."'
    with socket(live.url, live.owner.key) as connection:
        assert exchange(connection, {"type": "watch"}) == {"type": "watching"}
        answer = live.owner.ask()
        conversation = live.owner.message(answer)["conversation_id"]
        notices = (n["data"] for n in iter(lambda: receive(connection), None))
        ours = (notice for notice in notices if notice.get("conversation_id") == conversation)
        assert next(ours)["message_id"] == answer
        assert next(notice["title"] for notice in ours if "title" in notice) == "A friendly greeting"
