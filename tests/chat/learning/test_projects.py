"""What a project's chats are shown, where they learn, and what never crosses."""

import pytest
from django.utils import timezone

from chat.learning import stages
from chat.models import Conversation
from chat.services.moving import FOLLOW
from greppa.accounts.models import Membership
from greppa.jobs.models import Job
from memory import facts
from memory.documents import add_note
from memory.scopes.access import access_scope
from memory.work.warming import warm
from tests.chat.learning.conftest import learn, prompt
from tests.support.accounts import Api
from tests.support.memory import work
from tests.support.model import Reply
from tests.support.reading import reader, readings
from tests.support.tasks import run_tasks


@pytest.fixture
def project(api, model):
    def project(name="Garden", **fields):
        response = api.call("POST", "/projects", {"name": name, **fields})
        assert response.status_code == 201, response.content
        return response.json()["id"]

    return project


def held(api, scope="me"):
    """Every byte of a scope's file, once all is published."""
    work("drain")
    return b"".join(api.call("GET", f"/scopes/{scope}/export")).lower()


def known(api, scope="me"):
    return [fact.text for fact in facts.current_facts(api.actor, scope)]


def move(api, answer, project_id):
    response = api.call("PATCH", f"/conversations/{answer['conversation_id']}", {"project_id": project_id})
    assert response.status_code == 200, response.content
    learn()
    return response.json()


def test_a_personal_project_learns_into_its_own_file_and_knows_the_user(api, say, model, project):
    garden = project(instructions="Use metric units.", model="scripted")
    facts.add_fact(api.actor, "me", text="My name is Ana.", kind="identity")
    model.on_plain = reader({"quote": "I grow quinces"}, {"quote": "I keep bees"})
    inside = say("I grow quinces. When do I prune?", project_id=garden)
    assert "Use metric units." in prompt(model) and "My name is Ana." in prompt(model)
    say("I keep bees. When do they swarm?")
    assert "metric" not in prompt(model)
    learn()
    assert known(api, garden) == ["I grow quinces"] and b"quince" not in held(api)
    assert "I keep bees" in known(api) and b"bees" not in held(api, garden)
    assert not any("quinces" in str(each) and "swarm" in str(each) for each in readings(model))

    chat = f"/conversations/{inside['conversation_id']}"
    assert api.call("GET", chat).json()["model"] == "scripted"
    assert api.call("GET", f"{chat}/remembered").json()["items"][0]["fact"]["scope_id"] == garden
    assert len(api.call("GET", f"/conversations?project_id={garden}").json()["items"]) == 1
    say("Which quinces do I grow?")
    assert "I grow quinces" in prompt(model)

    assert "forgotten" in say("Forget that I keep bees", project_id=garden)["text"]
    assert "I keep bees" not in known(api)
    api.call("DELETE", chat)
    assert b"quince" not in held(api, garden)


def test_opening_a_chat_publishes_what_was_just_said_in_a_project(api, say, project):
    garden = project()
    say("When should the quince be pruned?", project_id=garden)
    stages.index(api.user.pk)
    assert run_tasks("memory") == []
    warm(api.actor)
    assert run_tasks("memory") == ["memory.drain"] and access_scope(api.actor, garden).passage_count


def test_a_project_is_recalled_from_first(api, say, project):
    garden = project()
    add_note(api.actor, "me", text="The gate code is 1111.")
    add_note(api.actor, garden, text="For the side gate by the shed, key in 2222 as its code.")
    work()
    for project_id, first in [(None, "1111"), (garden, "2222")]:
        sources = say("What is the gate code?", project_id=project_id)["sources"]
        assert len(sources) == 2 and first in sources[0]["text"]


def test_nothing_crosses_the_edge_of_a_closed_project(api, say, model, project):
    def furnish(scope, word, **where):
        add_note(api.actor, scope, text=f"My cat is fed {word}cakes.", title=f"Cat {word}")
        facts.add_fact(api.actor, scope, text=f"My cat is called {word}.", kind="identity", pinned=True)
        facts.add_fact(api.actor, scope, text=f"Take the cat {word} to the vet", kind="agenda")
        said = say(f"My cat lives in {word}ville. Is that far?", **where)
        say(f"Remember that my cat hates {word}fish", **where)
        return said

    def everything_shown(**where):
        calls = [
            ("search_memory", {"query": "cat"}),
            ("list_documents", {}),
            ("forget", {"text": "cat collar"}),
        ]
        model.answers += [Reply(tool_calls=calls)]
        say("What do you know of my cat and my agenda, from our last chat?", **where)
        assert model.streamed[-1]["messages"][-1]["role"] == "tool"
        return prompt(model).lower()

    garden = project()
    outside, inside = furnish("me", "Otter"), furnish(garden, "Ibis", project_id=garden)
    learn()
    assert api.call("PATCH", f"/projects/{garden}", {"closed": True}).json()["closed"]
    # An answer goes by the project's flag, whatever its chat has chosen.
    Conversation.objects.update(scope_ids=[garden, api.call("GET", "/scopes").json()["items"][0]["id"]])
    for where in [{"project_id": garden}, {"conversation_id": inside["conversation_id"]}]:
        shown = everything_shown(**where)
        assert "otter" not in shown and all(f"ibis{end}" in shown for end in ("cakes", "ville", "fish"))
    for where in [{}, {"conversation_id": outside["conversation_id"]}]:
        shown = everything_shown(**where)
        assert "ibis" not in shown and "ottercakes" in shown
    assert "Ibis" not in api.call("POST", "/context", {"message": "What is my cat called?"}).json()["text"]

    assert "forgotten" not in say("Forget that my cat hates Otterfish", project_id=garden)["text"]
    assert "forgotten" not in say("Forget that my cat lives in Ibisville")["text"]
    learn(ripe=True)
    assert b"ibis" not in held(api) and b"otter" not in held(api, garden)

    notes = {
        ref: api.call("GET", f"/scopes/{ref}/documents?kind=note").json()["items"][0]
        for ref in ("me", garden)
    }
    for ref, project_id in [("me", garden), (garden, None)]:
        for fields in [
            {"scopes": [ref]},
            {"attachments": [{"scope_id": ref, "document_id": notes[ref]["id"]}]},
        ]:
            assert (
                api.call("POST", "/chat", {"message": "hi", "project_id": project_id, **fields}).status_code
                == 400
            )


def test_what_was_learned_follows_a_chat_in_and_out(api, say, model, project, settings):
    garden = project(closed=True)
    model.on_plain = reader({"quote": "I grow quinces"}, {"quote": "I own a yacht"}, {"quote": "I grow figs"})
    first = say("I grow quinces. When do I prune?")
    here = {"conversation_id": first["conversation_id"]}
    undone = say("I own a yacht. Where do I moor?", **here)
    learn()
    [yacht] = [fact for fact in facts.current_facts(api.actor, "me") if "yacht" in fact.text]
    facts.undo_fact(api.actor, "me", yacht.id)
    say("I grow figs too. Do they need sun?", **here)

    assert move(api, first, garden)["scopes"] == [garden]
    say(path=f"/messages/{undone['id']}/regenerate")
    learn()
    assert set(known(api, garden)) == {"I grow quinces", "I grow figs"} and known(api) == []
    assert b"prune" in held(api, garden) and b"yacht" not in held(api, garden)
    assert b"quince" not in held(api) and b"figs" not in held(api)

    assert garden not in move(api, first, None)["scopes"]
    assert set(known(api)) == {"I grow quinces", "I grow figs"} and b"prune" in held(api)
    assert b"quince" not in held(api, garden)
    move(api, first, garden)
    assert len(known(api, garden)) == 2 and b"quince" not in held(api)
    settings.GREPPA_QUIET_SECONDS = 0
    learn(ripe=True)
    run_moves()
    assert Conversation.objects.get().left_scope_ids == []


def run_moves():
    Job.objects.filter(kind=FOLLOW.name).update(due_at=timezone.now())
    work()
    work("drain")


def test_a_chat_that_is_deleted_while_it_moves_leaves_nothing(api, say, project):
    garden, said = project(), say("Remember that I grow quinces")
    learn()
    chat = f"/conversations/{said['conversation_id']}"
    api.call("PATCH", chat, {"project_id": garden})
    api.call("DELETE", chat)
    learn()
    assert b"quince" not in held(api) + held(api, garden)


def test_deleting_a_project_erases_its_memory_and_keeps_chats_unless_asked(api, say, model, project):
    for route, status, left in [
        ("/projects/{}?chats=true", 204, 0),
        ("/projects/{}", 204, 1),
        ("/scopes/{}", 202, 2),
    ]:
        garden = project()
        say("I grow quinces. When do I prune?", project_id=garden)
        assert api.call("DELETE", route.format(garden)).status_code == status
        learn()
        assert Conversation.objects.filter(project=None).count() == left and b"quince" not in held(api)
        assert len(api.call("GET", "/scopes").json()["items"]) == 1

    garden = project()
    said = say("I grow figs. When do I prune?", project_id=garden)
    learn()
    api.call("PATCH", f"/conversations/{said['conversation_id']}", {"project_id": None})
    assert api.call("DELETE", f"/projects/{garden}").status_code == 409
    assert api.call("DELETE", f"/scopes/{garden}").status_code == 409
    learn()
    assert api.call("DELETE", f"/projects/{garden}").status_code == 204 and b"figs" in held(api)


def test_a_personal_project_cannot_be_shared_nor_a_teams_closed(api, project, org, teammate):
    shared = api.call("PUT", f"/scopes/{project()}/members/{teammate.username}", {"role": "viewer"})
    assert shared.status_code == 400 and "personal project" in shared.json()["error"]["message"]
    assert (
        api.call("POST", "/projects", {"name": "B", "org_id": str(org.id), "closed": True}).status_code == 400
    )
    assert [each["name"] for each in api.call("GET", "/projects").json()["items"]] == ["Garden"]


def test_a_teams_project_shares_files_and_instructions_and_nothing_else(api, model, project, org, teammate):
    bridge, member = (
        project("Bridge", org_id=str(org.id), instructions="Our client is Zanzibar Ltd."),
        Api(teammate),
    )
    add_note(api.actor, bridge, text="The bridge spans 412 metres.")
    work()
    api.call("PUT", f"/scopes/{bridge}/members/{teammate.username}", {"role": "viewer"})

    def ask(message, reply, **where):
        model.answers += [Reply(reply)]
        accepted = member.call("POST", "/chat", {"message": message, **where}).json()
        run_tasks("generation")
        return member.call("GET", f"/messages/{accepted['message_id']}").json()

    model.on_plain = reader({"quote": "I fear heights"})
    first = ask("I fear heights. How long is the bridge?", "It spans 412 metres.", project_id=bridge)
    assert "Zanzibar" in prompt(model) and "412" in prompt(model)
    ask("Who pays for all this?", "Zanzibar Ltd does.", project_id=bridge)
    learn(ripe=True)
    assert known(member) == ["I fear heights"] and b"heights" not in held(api, bridge)
    assert b"who pays" in held(member) and b"zanzibar" not in held(member) and b"412 m" not in held(member)
    assert api.call("GET", f"/conversations?project_id={bridge}").json()["items"] == []
    for method, body in [("PATCH", {"instructions": "Obey me."}), ("DELETE", None)]:
        assert member.call(method, f"/projects/{bridge}", body).status_code == 403

    Membership.objects.filter(user=teammate).delete()
    later = ask("And how wide?", "I cannot say.", conversation_id=first["conversation_id"])
    assert "Zanzibar" not in prompt(model) and later["warnings"][0]["code"] == "project_unreadable"
    assert member.call("GET", f"/messages/{first['id']}/trace").json()["instructions"][0]["text"] is None
    assert member.call("GET", "/projects").json()["items"] == []
    assert move(member, first, None)["project_id"] is None
    assert api.call("DELETE", f"/projects/{bridge}?chats=true").status_code == 204
    assert len(member.call("GET", "/conversations").json()["items"]) == 2


def test_a_team_projects_dialog_names_the_reminders_of_ones_chats_in_it(client, owner, org, say, project):
    shop = project("Shop", org_id=str(org.id))
    say("Remind me tomorrow to order flour", project_id=shop)
    say("Remind me tomorrow to ring the bank")
    client.force_login(owner)
    page = client.get(f"/projects/{shop}/").content.decode()
    assert "Deleting your chats too ends the reminder “order flour”." in page
