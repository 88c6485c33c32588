"""What the chat's pages cost and whom they admit."""

import json
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from selectolax.lexbor import LexborHTMLParser

from chat.models import Conversation, Message
from tests.support.tasks import run_tasks


def browser_of(user):
    client = Client()
    client.force_login(user)
    return client


@pytest.fixture
def browser(owner, model):
    return browser_of(owner)


def conversation_of(user, length=2, **last):
    conversation = Conversation.objects.create(user=user, title="Plans")
    messages = []
    for number in range(length):
        role = "assistant" if number % 2 else "user"
        fields = {"role": role, "text": f"Turn {number:04}", **(last if number == length - 1 else {})}
        parent = messages[-1] if messages else None
        messages.append(Message(conversation=conversation, user=user, parent=parent, **fields))
    Message.objects.bulk_create(messages)
    Conversation.objects.filter(id=conversation.id).update(leaf=messages[-1])
    return f"/c/{conversation.id}/", messages


def page(browser, path):
    response = browser.get(path, follow=True)
    assert response.status_code == 200
    return LexborHTMLParser(response.text)


def cost(browser, path):
    """How many queries a page takes, and how many elements it has."""
    page(browser, path)
    with CaptureQueriesContext(connection) as queries:
        elements = len(page(browser, path).css("*"))
    return len(queries), elements


def test_a_thousand_messages_cost_the_same_as_few(browser, owner):
    two, sixty, thousand = (conversation_of(owner, length)[0] for length in (2, 60, 1000))
    assert cost(browser, thousand) == cost(browser, sixty)
    assert cost(browser, thousand)[0] == cost(browser, two)[0]
    assert page(browser, thousand).css(".prose")[-1].text().strip() == "Turn 0999"


@pytest.mark.parametrize("path", ["/", "/chats/", "/chats/?q=plans"])
def test_five_thousand_conversations_cost_the_same_as_few(browser, owner, path):
    def add(count):
        Conversation.objects.bulk_create(Conversation(user=owner, title="Plans") for _ in range(count))

    add(60)
    few = cost(browser, path)
    add(4940)
    assert cost(browser, path) == few


def test_the_sidebar_groups_by_pin_and_age(browser, owner):
    for days, pinned in ((0, False), (5, False), (400, False), (400, True)):
        then = timezone.now() - timedelta(days=days)
        Conversation.objects.create(user=owner, title="Plans", updated_at=then, pinned=pinned)
    headings = [heading.text() for heading in page(browser, "/").css("#conversations h2")]
    assert headings == ["Pinned", "Today", "Previous 7 days", "Older"]


def test_a_link_to_a_message_reaches_it_however_far_back(browser, owner):
    _, messages = conversation_of(owner, 200)
    for message in (messages[3], messages[-2]):
        assert message.text in page(browser, f"/messages/{message.id}/").css_first(f"#m-{message.id}").text()


def test_warnings_and_every_verdict_are_shown(browser, owner):
    verdicts = ["contradicted", "invented", "unchecked", "verified"]
    claims = [{"text": f"<b>{verdict}</b>", "verdict": verdict, "evidence": []} for verdict in verdicts]
    warnings = [{"code": "unavailable", "message": "Workshop could not be searched."}]
    answer = page(browser, conversation_of(owner, claims=claims, warnings=warnings)[0]).css_first(".answer")
    assert [badge.text() for badge in answer.css("summary .badge")] == [f"1 {v}" for v in verdicts]
    assert "<b>invented</b>" in answer.css_first(".claims").text()
    assert answer.css_first(".notice").text() == "Workshop could not be searched."


def test_why_shows_what_is_cited_first_and_folds_a_long_chats_turns(browser, owner, api, say):
    api.call("POST", "/scopes/me/documents", {"text": "The boiler code is 7741."})
    run_tasks()
    chat = conversation_of(owner, 30)[1][0].conversation_id
    answer = say("What is the boiler code?", conversation_id=str(chat), scopes=["me"])
    Message.objects.filter(id=answer["id"]).update(text="It is 7741 [1].")
    cited, turns = page(browser, f"/messages/{answer['id']}/why/").css(".why details")
    assert "open" in cited.attributes and "Cited in the answer (1)" in cited.text() and "7741" in cited.text()
    assert "open" not in turns.attributes and "Earlier turns, the latest first (15)" in turns.text()
    assert turns.text().index("Turn 0028") < turns.text().index("Turn 0000")


def test_an_answer_without_a_trace_says_so(browser, owner):
    answer = conversation_of(owner)[1][-1]
    assert "Nothing was recorded" in page(browser, f"/messages/{answer.id}/why/").text()


def test_an_outsider_finds_nothing_and_a_visitor_must_log_in(owner, outsider, model):
    path, (_, answer) = conversation_of(owner)
    message = f"/messages/{answer.id}/"
    for each in (path, f"{path}thread/", f"{path}earlier/?before={answer.id}", message, f"{message}why/"):
        assert browser_of(outsider).get(each).status_code == 404
        assert Client().get(each)["Location"].startswith("/accounts/login/")
    assert "Plans" not in browser_of(outsider).get("/chats/?q=turn").text


@pytest.mark.parametrize(
    "body",
    [
        "not json",
        json.dumps({"text": "x" * 500_001, "sources": []}),
        json.dumps({"text": "[1]", "sources": [{"id": "1", "scope_id": "javascript:alert(1)"}]}),
    ],
    ids=["malformed", "too long", "not a scope"],
)
def test_text_that_cannot_be_rendered_is_refused_with_its_cause(browser, body):
    response = browser.post("/render/", body, content_type="text/plain")
    assert response.status_code == 400
    assert "cannot be rendered" in response.text
