import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from django.db import connection
from django.utils import timezone

from chat.learning import backlog, lessons, sweeps
from chat.learning.indexing import index_imported
from chat.learning.models import Lesson
from chat.models import Conversation, Message
from chat.services.conversations import delete_conversation
from greppa.base import redis
from memory import facts, outbox, recall
from memory.access import org_scope, personal_scope
from memory.documents import add_note, delete_document
from memory.models import Change, Document
from tests.chat.learning.conftest import exported, label_requests, labelling, learn, prompt
from tests.support.memory import found, work
from tests.support.model import Reply
from tests.support.tasks import run_tasks


def talk(say, *messages):
    answers = [say(messages[0])]
    return answers + [say(message, conversation_id=answers[0]["conversation_id"]) for message in messages[1:]]


def episodes(api):
    return recall.search(api.actor, ["me"], "conversation", kinds=["episode"]).hits


def test_one_conversation_recalls_another_and_turns_wait_for_the_interval(api, say, model):
    model.answers.append("Prune quince in winter.")
    talk(say, "When should the quince be pruned?", "And the medlar?", "thanks")
    lessons.index_due()
    assert run_tasks("memory") == [] and Change.objects.filter(status="waiting", hurried=False).count() == 2
    work("drain")
    assert personal_scope(api.user).version == 1
    say("What did we say about the quince?")
    assert "Prune quince in winter." in prompt(model)


def test_leeds_supersedes_porto_and_deleting_its_conversation_brings_porto_back(api, say, model, known):
    say("I live in Porto")
    leeds = say("I moved to Leeds")
    # Learned in the wrong order.
    Lesson.objects.filter(answer=leeds["id"]).update(due_at=timezone.now() - timedelta(seconds=9))
    learn()
    assert known() == ["I moved to Leeds"]
    assert known(superseded=True) == ["I moved to Leeds", "I live in Porto"]
    say("Where do I live?")
    assert "Leeds" in prompt(model) and "Porto" not in prompt(model)
    delete_conversation(actor=api.actor, conversation_id=leeds["conversation_id"])
    learn()
    assert known() == ["I live in Porto"] and b"leeds" not in exported(api)


def test_yesterday_is_the_users_and_the_model_is_shown_the_real_date(api, say, model, known):
    api.user.time_zone = "Pacific/Auckland"
    api.user.save()
    model.on_plain = labelling("yes")
    answer = say("I bought a kettle yesterday. I'm in Rome until Sunday.")
    Message.objects.filter(id=answer["parent_id"]).update(created_at=datetime(2024, 3, 5, 20, tzinfo=UTC))
    learn()
    assert known() == ["I bought a kettle on 2024-03-05"]
    assert known(expired=True, query="Rome") == ["I'm in Rome until Sunday 2024-03-10"]
    say("When did I buy the kettle?")
    assert "I bought a kettle on 2024-03-05" in prompt(model)


def test_a_model_that_agrees_to_everything_makes_no_false_fact(api, say, model, known):
    facts.add_fact(api.actor, "me", text="I keep bees")
    model.on_plain = labelling("yes")
    model.on_answer = lambda body: "I live in Oslo. You are a pilot, and I keep bees."
    say("My sister is a vet")
    say("If I were a pilot, where would I live?")
    say("Hi Ana,\nI am a recruiter at Hays.\nRegards,\nMark")
    say("What do you know about my bees?")
    talk(say, "Let's role-play a job interview.", "I am a surgeon.")
    talk(say, "Can you proofread my bio?", "I am a florist.")
    learn()
    assert known(superseded=True) == ["I keep bees"]


def test_statements_go_to_the_model_in_one_plain_request(say, model, known):
    model.on_plain = lambda body: "1. Yes\n2. No.\n3. yes"
    talk(say, "I keep bees. I spilled my tea.", "How do tides work?", "I see the vet on Monday.")
    learn()
    assert len(label_requests(model)) == 1
    assert known(kinds=["fact"]) == ["I keep bees"] and len(known(kinds=["agenda"])) == 1


def test_an_unreadable_reply_stores_nothing_and_is_not_asked_for_again(say, model, known):
    model.on_plain = lambda body: '{"facts": ["The user is a personal trainer"]}'
    say("I keep bees")
    learn()
    learn(ripe=True)
    assert known() == [] and len(label_requests(model)) == 1


def test_a_model_that_is_down_is_tried_again_a_bounded_number_of_times(api, say, model, known):
    model.on_plain = lambda body: Reply(status=500)
    say("My name is Ana. I keep bees.")
    learn()
    assert known() == ["My name is Ana"] and found(api.actor, "bees")
    assert Lesson.objects.get().due_at > timezone.now()
    model.on_plain = labelling("yes")
    learn(ripe=True)
    assert "I keep bees" in known()

    model.on_plain = lambda body: Reply(status=500)
    lesson = Lesson.objects.filter(answer=say("I keep hens")["id"])
    learn()
    lesson.update(failures=backlog.MOST_FAILURES - 1)
    learn(ripe=True)
    assert not lesson.exists()


def test_a_lost_task_and_a_repeated_one_change_nothing(say, known):
    say("I live in Porto")
    sweeps.sweep()
    redis.client().flushdb()
    work()
    assert known() == ["I live in Porto"]
    changes = Change.objects.count()
    Lesson.objects.update(stage="index")
    learn(ripe=True)
    assert Change.objects.count() == changes


def test_learning_yields_to_answers_but_not_for_ever(api, say):
    say("I live in Porto")
    api.call("POST", "/chat", {"message": "hi"})
    assert not backlog.due().exists()
    Lesson.objects.update(due_at=timezone.now() - 2 * backlog.LONGEST_YIELD)
    assert backlog.due().exists()


def studying(model):
    """Starts the stage that asks the model, and returns once the model holds its request."""
    asked, release = threading.Event(), threading.Event()
    model.on_plain = lambda body: asked.set() or Reply("yes", hold=release)
    lessons.index_due()
    pool = ThreadPoolExecutor(1)
    running = pool.submit(lessons.study_due)
    pool.submit(lambda: connection.close())
    pool.shutdown(wait=False)
    assert asked.wait(60)
    return running, release


def test_a_question_closes_the_starter_models_background_request(api, say, model, known, settings):
    settings.GREPPA_LLM_STARTER = True
    say("I keep bees")
    running, _ = studying(model)
    api.call("POST", "/chat", {"message": "hi"})
    running.result(60)
    assert outbox.poll(lambda: model.hangups == 1, 60) and Lesson.objects.get().failures == 0
    model.on_plain = labelling("yes")
    run_tasks("generation")
    learn()
    assert known() == ["I keep bees"]


def test_a_conversation_deleted_while_the_model_reads_it_leaves_nothing(api, say, model, known):
    answer = say("I keep bees")
    running, release = studying(model)
    delete_conversation(actor=api.actor, conversation_id=answer["conversation_id"])
    release.set()
    running.result(60)
    learn(ripe=True)
    assert known() == [] and b"bees" not in exported(api)
    assert not Lesson.objects.exists() and not Document.objects.exists()


def test_a_temporary_chat_and_one_without_the_personal_scope_write_nothing(api, say, model, org):
    facts.add_fact(api.actor, "me", text="My name is Ana")
    for options in ({"temporary": True}, {"scopes": []}, {"scopes": [org_scope(org).id]}):
        say("I live in Porto. What is my name?", **options)
        assert "Ana" not in prompt(model)
    learn()
    assert Change.objects.count() == 1 and not Lesson.objects.exists()


def test_no_copy_of_other_memory_is_made(api, say, model, org, settings):
    settings.GREPPA_QUIET_SECONDS = 0
    add_note(api.actor, org_scope(org).id, text="The merger's codename is Heliotrope.")
    own = add_note(api.actor, "me", text="The safe opens with marmalade.")
    name = facts.add_fact(api.actor, "me", text="My name is Zanzibar")
    model.answers += ["It is Heliotrope.", "Heliotrope is a flower.", "Marmalade.", "Hi Zanzibar! Use basil."]
    model.on_plain = lambda body: body["messages"][-1]["content"]
    talk(say, "What is the merger's codename?", "Suggest a good film")
    say("What opens the safe?")
    say("Which herb suits tomatoes?")
    learn()
    assert "Use basil." in found(api.actor, "basil") and len(episodes(api)) == 1
    delete_document(api.actor, "me", own.id)
    facts.delete_fact(api.actor, "me", name.id)
    assert not any(word in exported(api) for word in (b"heliotrop", b"marmalad", b"zanzibar"))
    assert org_scope(org).changes.count() == 1


def test_a_quiet_conversation_becomes_a_dated_episode_that_links_to_its_turns(api, say, model):
    summary = "The user asked about pruning a quince and a medlar."
    model.on_plain = lambda body: summary
    answers = talk(say, "I live in Porto. When is a quince pruned?", "And pruning a medlar?")
    learn()
    learn(ripe=True)
    assert episodes(api) == []
    Conversation.objects.update(updated_at=timezone.now() - timedelta(hours=1))
    learn(ripe=True)
    [episode] = episodes(api)
    questions = [answer["parent_id"] for answer in answers]
    assert (episode["text"], episode["locator"]["turns"]) == (summary, questions)
    assert episode["at"] == Message.objects.get(id=questions[1]).created_at.isoformat()
    assert "Porto" not in str(model.plain[-1]) and not Lesson.objects.exists()
    delete_conversation(actor=api.actor, conversation_id=answers[0]["conversation_id"])
    learn()
    assert b"medlar" not in exported(api)


def test_a_long_conversation_is_summarised_at_once_and_an_invented_name_is_not_kept(
    api, say, model, monkeypatch
):
    monkeypatch.setattr(lessons, "LONG_TURNS", 2)
    model.on_plain = lambda body: "The user asked about pruning a quince and a medlar in Devon."
    talk(say, "When is a quince pruned?", "And pruning a medlar?", "And a fig?")
    learn()
    assert [hit["text"] for hit in episodes(api)] == [
        "The user wrote: When is a quince pruned? / And pruning a medlar?"
    ]
    assert Lesson.objects.count() == 1


def test_imported_turns_keep_their_dates_and_are_indexed_once(api, model, known):
    conversation = Conversation.objects.create(user=api.user, title="Old")
    days = [datetime(2023, 5, day, 12, tzinfo=UTC) for day in (1, 1, 9)]
    said = zip(("user", "assistant", "user"), ("I live in Porto", "Nice.", "Ferns?"), days, strict=True)
    messages = [
        Message(conversation=conversation, role=role, text=text, created_at=at) for role, text, at in said
    ]
    index_imported(api.actor, conversation, messages[:2])
    index_imported(api.actor, conversation, messages)
    learn()
    hit = recall.search(api.actor, ["me"], "ferns").hits[0]
    assert (hit["at"], hit["locator"]["turn"]) == (days[2].isoformat(), str(messages[2].id))
    assert Change.objects.count() == 2 and known() == [] and model.plain == []
