import json

import pytest

from chat.context.prompt import message_tokens, tool_tokens
from chat.stream import log
from chat.turn.tools import MOST_ROUNDS
from greppa.providers.catalog import find_model
from greppa.providers.tokens import counter_for
from memory.access import org_scope, personal_scope
from tests.support.model import Reply


def calling(name, **arguments):
    return Reply(tool_calls=[(name, arguments)])


def result(model):
    return model.streamed[-1]["messages"][-1]["content"]


def cues(answer):
    return [event.data["status"] for event in log.read(answer["id"]) if event.type == "cue"]


def test_a_search_adds_sources_from_the_chosen_scopes_and_counts_as_evidence(
    say, note, model, org, owner, trace
):
    note("The shed code is 3306.")
    shared = org_scope(org)
    note("The shed code at work is 9999.", shared.id)
    model.answers += [
        calling("search_memory", query="shed code", scope=str(shared.id)),
        "Your shed code is 3306 [1].",
    ]
    model.on_plain = lambda body: '{"meaning": "same"}'
    answer = say("Could you have a look?", scopes=[personal_scope(owner).id])

    assert "[1] (" in result(model) and "3306" in result(model) and "9999" not in json.dumps(model.streamed)
    assert [source["text"] for source in answer["sources"]] == ["The shed code is 3306."]
    assert answer["claims"][0]["verdict"] == "verified" and "searching" in cues(answer)
    [call] = trace(answer)["tools"]
    assert (call["name"], call["status"], call["items"][0]["number"]) == ("search_memory", "ok", 1)


@pytest.mark.parametrize(
    "call",
    [("search_memory", "{not json"), ("search_memory", {"query": 3}), ("launch", {}), ("remember", "[]")],
)
def test_a_bad_call_is_refused_and_the_answer_goes_on(say, model, trace, call):
    model.answers += [Reply("Looking.", tool_calls=[call]), "Here."]
    answer = say("Find my notes")
    assert answer["text"] == "Looking.\n\nHere." and result(model).startswith("Not done.")
    assert trace(answer)["tools"][0]["status"] == "refused"


def test_rounds_are_bounded_and_no_request_passes_the_window(say, note, model, settings):
    settings.GREPPA_LLM_CONTEXT = 2048
    note("\n\n".join(f"Garden plot {n}. " + "The beans grow well in the shade. " * 12 for n in range(20)))
    model.on_answer = lambda body: calling("search_memory", query="beans") if "tools" in body else "Done."
    answer = say("What grows in the garden?")
    assert answer["text"] == "Done." and 2 <= len(model.streamed) <= MOST_ROUNDS + 1
    count = counter_for(find_model())
    for body in model.streamed:
        tokens = sum(message_tokens(message, count) for message in body["messages"])
        assert tokens + tool_tokens(body.get("tools", []), count) <= 1536


def test_a_model_that_only_calls_tools_ends_in_an_error(say, model):
    model.on_answer = lambda body: calling("search_memory", query="x")
    assert "kept calling tools" in say("Find my notes")["error"]["message"]
    assert len(model.streamed) == MOST_ROUNDS + 1


def test_a_model_without_tools_is_offered_none(say, model, settings):
    settings.GREPPA_LLM_TOOLS = False
    say("Find my notes")
    assert "tools" not in model.streamed[0]
