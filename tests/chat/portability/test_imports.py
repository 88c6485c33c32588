from importlib import import_module

import pytest
from django.apps import apps
from django.conf import settings
from django.urls import reverse

from chat.models import Conversation, Message
from chat.portability import imports, listing, remembering, running
from chat.portability.models import Import, Unindexed
from memory.checkpoint import StoreError
from memory.models import Change, Document
from memory.scopes.access import personal_scope
from memory.scopes.files import object_store
from tests.chat.portability.conftest import counts, texts, thread, upload
from tests.chat.portability.exports import CHATGPT, CLAUDE, START, chatgpt, dumped, said, zipped
from tests.support.accounts import Api
from tests.support.memory import found

MANY = dumped(*(chatgpt(f"c{number}", f"Question {number}", "Answer") for number in range(6)))


def is_stored(job):
    return (settings.GREPPA_HOME / "objects/imports" / str(job["id"])).exists()


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(listing, "BATCH_CONVERSATIONS", 2)
    monkeypatch.setattr(remembering, "BATCH_CONVERSATIONS", 2)
    monkeypatch.setattr(remembering, "ROUND_BATCHES", 1)


def after_each(monkeypatch, module, name, then):
    real = getattr(module, name)

    def followed(*args, **kwargs):
        real(*args, **kwargs)
        then()

    monkeypatch.setattr(module, name, followed)


def test_the_chatgpt_sample(api, bring):
    job = bring(api, CHATGPT)
    assert counts(job) == ["done", 1, 0, 0, 1]
    assert job["report"] == [{"title": "Damaged", "reason": "It is damaged: mapping is missing."}]
    assert (job["progress"], job["error"], is_stored(job)) == (1, None, False)

    conversation = thread(api, "Balcony plants")
    assert texts(conversation) == [
        "My balcony faces north. What will grow?",
        "Ferns and mint do well in shade.",
    ]
    assert conversation["created_at"] == "2026-01-01T10:00:00.500Z"
    assert [m["created_at"] for m in conversation["messages"]] == [
        "2026-01-01T10:00:01Z",
        "2026-01-01T10:00:10Z",
    ]
    other, _ = conversation["messages"][1]["siblings"]
    assert api.call("GET", f"/messages/{other}").json()["text"] == "Tomatoes."
    assert Message.objects.count() == 3
    assert set(found(api.actor, "plants for shade, tomatoes, hidden profile")) == set(texts(conversation))


def test_the_claude_sample(api, bring):
    job = bring(api, zipped({"data-2026/conversations.json": CLAUDE, "data-2026/users.json": b"[]"}))
    assert counts(job) == ["done", 1, 0, 0, 1]
    assert job["report"] == [{"title": "Untitled (number 2 in the export)", "reason": "It is empty."}]
    conversation = thread(api, "Bike repair")
    assert texts(conversation) == ["My chain keeps slipping.", "Check the chain for wear first."]
    assert len(conversation["messages"][1]["siblings"]) == 2
    (hit, *_) = api.call("POST", "/scopes/me/search", {"query": "bicycle"}).json()["hits"]
    assert hit["at"].startswith("2026-01-02")


def test_the_same_export_adds_nothing_but_is_anothers_to_import_too(api, outsider, bring):
    bring(api, CHATGPT)
    before = [model.objects.count() for model in (Conversation, Message, Document, Change)]
    assert counts(bring(api, zipped({"conversations.json": CHATGPT}))) == ["done", 0, 0, 1, 1]
    assert [model.objects.count() for model in (Conversation, Message, Document, Change)] == before
    assert counts(bring(Api(outsider), CHATGPT)) == ["done", 1, 0, 0, 1]


def test_a_newer_export_adds_only_what_is_new_and_an_older_one_takes_nothing_back(api, bring):
    old = chatgpt("Trip", "Where?", "Porto")
    new = chatgpt("Trip", "Where?", "Porto", "When?", said("assistant", "May", create_time=START + 86400))
    bring(api, dumped(old))
    api.call("PATCH", f"/conversations/{thread(api, 'Trip')['id']}", {"title": "Mine", "pinned": True})
    assert counts(bring(api, dumped(new, chatgpt("Other", "Hi")))) == ["done", 1, 1, 0, 0]
    assert counts(bring(api, dumped(old))) == ["done", 0, 0, 1, 0]
    assert texts(thread(api, "Mine")) == ["Where?", "Porto", "When?", "May"]
    assert sorted(found(api.actor, "where when", limit=50)) == ["Hi", "May", "Porto", "When?", "Where?"]


def test_a_deleted_conversation_leaves_memory_and_can_be_imported_again(api, bring, workers):
    bring(api, CLAUDE)
    api.call("DELETE", f"/conversations/{thread(api, 'Bike repair')['id']}")
    workers()
    assert found(api.actor, "chain") == []
    assert bring(api, CLAUDE)["imported"] == 1
    assert len(found(api.actor, "chain")) == 2


def test_what_chatgpt_was_told_not_to_remember_stays_out_of_memory(api, bring):
    assert bring(api, dumped(chatgpt("Secret", "My rash", is_do_not_remember=True)))["imported"] == 1
    assert found(api.actor, "rash") == []


def test_a_file_that_is_cut_short_fails_and_keeps_what_came_before(api, bring):
    job = bring(api, MANY[:-50])
    assert counts(job) == ["failed", 5, 0, 0, 0]
    assert (job["listed"], Document.objects.count()) == (False, 5)
    assert "cut short" in job["error"]
    assert not is_stored(job)
    assert counts(bring(api, MANY)) == ["done", 1, 0, 5, 0]


def test_a_file_with_nothing_to_import_fails(api, bring):
    assert "holds no conversations" in bring(api, b"[]")["error"]


def test_what_the_quota_kept_out_of_memory_goes_in_with_the_next_import(api, owner, bring, small_batches):
    owner.own_storage_quota = 20_000
    owner.save()
    job = bring(api, MANY)
    assert counts(job) == ["failed", 6, 0, 0, 0]
    assert "storage quota" in job["error"]
    assert Document.objects.count() == 2
    owner.own_storage_quota = None
    owner.save()
    assert counts(bring(api, MANY)) == ["done", 0, 0, 6, 0]
    assert (Document.objects.count(), Unindexed.objects.count()) == (6, 0)


def test_the_quota_stops_the_listing_with_true_counts(api, owner, bring, small_batches):
    owner.own_storage_quota = 20_000
    owner.save()
    job = bring(api, dumped(*(chatgpt(f"c{number}", "word " * 800) for number in range(6))))
    assert counts(job) == ["failed", 4, 0, 0, 0]
    assert "storage quota" in job["error"]
    assert Conversation.objects.count() == 4


def test_all_are_listed_before_memory_takes_any_and_both_go_newest_first(
    api, bring, small_batches, monkeypatch
):
    seen, progress = [], []

    def look():
        chats = Conversation.objects.order_by("title")
        origins = set(Document.objects.values_list("origin", flat=True))
        job = Import.objects.get()
        indexed = "".join(chat.title for chat in chats if str(chat.id) in origins)
        seen.append(("".join(chat.title for chat in chats), job.listed, indexed))
        progress.append(job.progress)
        assert not Change.objects.filter(status="waiting").exists()

    after_each(monkeypatch, listing, "notify", look)
    after_each(monkeypatch, remembering, "_end_round", look)
    bring(api, dumped(*(chatgpt(day, "Hello", update_time=START + int(day) * 86400) for day in "25314")))
    assert seen == [
        *((listed, False, "") for listed in ("45", "2345", "12345")),
        *(("12345", True, indexed) for indexed in ("45", "2345", "12345", "12345")),
    ]
    assert progress == sorted(progress) and progress[0] > 0 and progress[-1] < 1


def test_a_chat_that_is_deleted_once_it_is_listed_stays_out_of_memory(api, bring, monkeypatch):
    path = "/conversations/{id}"
    after_each(monkeypatch, running, "_list", lambda: api.call("DELETE", path.format(**thread(api, "c3"))))
    assert bring(api, MANY)["status"] == "done"
    questions = {text for text in found(api.actor, "Question", limit=50) if text != "Answer"}
    assert questions == {f"Question {number}" for number in (0, 1, 2, 4, 5)}


def test_a_conversation_that_an_export_has_twice_is_one(api, bring):
    short, long = chatgpt("Trip", "Where?"), chatgpt("Trip", "Where?", "Porto")
    assert counts(bring(api, dumped(short, long, long))) == ["done", 1, 0, 2, 0]
    assert texts(thread(api, "Trip")) == ["Where?", "Porto"]


@pytest.mark.parametrize(("module", "step"), [(listing, "notify"), (remembering, "_end_round")])
def test_a_second_worker_on_the_same_import_adds_nothing_twice(
    api, bring, small_batches, monkeypatch, module, step
):
    real = getattr(module, step)

    def overtake():
        monkeypatch.setattr(module, step, real)
        running.run(str(Import.objects.get().id))

    after_each(monkeypatch, module, step, overtake)
    assert counts(bring(api, MANY)) == ["done", 6, 0, 0, 0]
    assert (Message.objects.count(), Change.objects.count()) == (12, 6)


def test_an_import_that_was_counted_in_the_order_of_its_file_loses_nothing(api, bring, workers):
    bring(api, dumped(chatgpt("Old", "Hello")))
    job = upload(api, dumped(chatgpt("Old", "Hello"), chatgpt("New", "Hi", update_time=START + 99))).json()
    Import.objects.filter(id=job["id"]).update(status="running", imported=1)
    import_module("chat.portability.migrations.0003_list_first").count_anew(apps, None)
    workers()
    assert counts(api.call("GET", f"/imports/{job['id']}").json()) == ["done", 1, 0, 1, 0]


def test_it_waits_out_an_outage_but_gives_up_on_a_fault(api, bring, workers, monkeypatch):
    def broken(error):
        def fail(*args):
            raise error

        monkeypatch.setattr(object_store(), "download", fail)
        for _ in range(imports.IMPORT.attempts + 1):
            workers()
        return api.call("GET", f"/imports/{job['id']}").json()

    job = upload(api, MANY).json()
    waiting = broken(StoreError("down"))
    assert (waiting["status"], is_stored(job)) == ("running", True)
    assert "goes on by itself" in waiting["error"]
    assert (broken(KeyError())["status"], is_stored(job)) == ("failed", False)


def test_imports_take_turns_are_capped_and_can_be_stopped(api, workers):
    first, stopped, last = (upload(api, data).json() for data in (CLAUDE, MANY, CLAUDE))
    refused = upload(api, CLAUDE)
    assert (refused.status_code, refused.json()["error"]["code"]) == (429, "too_many_imports")
    assert api.call("DELETE", f"/imports/{stopped['id']}").status_code == 204
    workers()
    workers()
    listed = api.call("GET", "/imports").json()["items"]
    assert [(job["id"], job["imported"], job["unchanged"]) for job in listed] == [
        (last["id"], 0, 1),
        (first["id"], 1, 0),
    ]
    assert not is_stored(stopped)


def test_bad_requests(api):
    assert "empty" in upload(api, b"").json()["error"]["message"]
    assert api.call("POST", "/imports", {}).status_code == 400
    assert api.generic("POST", "/api/v1/imports", b"x", "multipart/form-data").status_code == 400
    assert api.call("GET", "/imports/nonsense").status_code == 404


def test_keys_and_outsiders(api, owner, outsider):
    path = f"/imports/{upload(api, CLAUDE).json()['id']}"
    reader, limited = Api(owner, read_only=True), Api(owner, scope_ids=[personal_scope(owner).id])
    assert [upload(each, CLAUDE).status_code for each in (reader, limited)] == [403, 403]
    others = (reader, limited, Api(outsider))
    assert [each.call("GET", path).status_code for each in others] == [200, 404, 404]
    assert [each.call("DELETE", path).status_code for each in others] == [403, 404, 404]
    assert [len(each.call("GET", "/imports").json()["items"]) for each in others] == [1, 0, 0]


def test_answers_and_searches_say_that_an_import_is_under_way(api, say, model, workers):
    def warned():
        searched = api.call("POST", "/scopes/me/search", {"query": "plumber"}).json()
        answer = say("Who is my plumber?")
        codes = [[each["code"] for each in found["warnings"]] for found in (searched, answer)]
        return [*("importing" in each for each in codes), "being imported" in str(model.streamed[-1])]

    upload(api, dumped(chatgpt("old", "My plumber is Ines.", "Noted.")))
    assert warned() == [True, True, True]
    workers()
    assert warned() == [False, False, False]


def test_the_search_of_chats_says_that_an_import_is_under_way(api, client, owner, outsider, workers):
    def warned(user):
        client.force_login(user)
        return "is under way" in client.get(reverse("chat:search"), {"q": "plumber"}).text

    upload(api, CLAUDE)
    assert (warned(owner), warned(outsider)) == (True, False)
    workers()
    assert not warned(owner)
