import json
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from chat.context.claims.checking import MOST_JUDGED, Checker
from chat.context.claims.confirming import Evidence
from chat.context.claims.finding import find_claims
from chat.context.claims.judge import TRIALS, Judge
from chat.context.items import Item
from greppa.providers import llm
from greppa.providers.spec import ModelSpec
from tests.support.model import Reply, ScriptedModel

NOW = datetime(2026, 4, 3, tzinfo=UTC)


def evidence(text, **fields):
    return Evidence(Item("passage", {"id": 1}, text, **{"at": NOW, **fields}), NOW)


def says(verdict):
    return lambda body: json.dumps({"meaning": verdict})


def discerning(otherwise):
    """Right on the trials."""

    def reply(body):
        case = body["messages"][-1]["content"]
        trials = ("same" if true else "unknown" for text, _, true in TRIALS if text in case)
        return json.dumps({"meaning": next(trials, otherwise)})

    return reply


@pytest.fixture(scope="module")
def server():
    with ScriptedModel() as server:
        yield server


@pytest.fixture
def check(server):
    def check(claims, pieces, reply, context=8192):
        server.reset()
        server.on_plain = reply
        judge = Judge(ModelSpec(str(uuid4()), "judge", server.url, context=context), llm.complete)
        return [claim.verdict for claim in Checker(judge, pieces, NOW).check(claims)]

    return check


@pytest.mark.parametrize(
    ("memory", "true", "false"),
    [
        ("The reset code is 7741.", "Your reset code is **7741** [1].", "Your reset code is 7714."),
        ("I pay 1,250 euros.", "You pay €1250.", "You pay $1250."),
        ("Dentist on 14 March at 15:30.", "Your dentist is on March 14th at 3:30 pm.", "Dentist on 14 May."),
        ("It expires 2031-06-02.", "It expires on 2 June 2031.", "It expires on 6 February 2031."),
        ("Lisbon 135 EUR, Madrid 150 EUR.", "Madrid is 150 EUR.", "Lisbon is 150 EUR."),
        ("My cat Biscuit naps.", "Your cat is called Biscuit.", "Your cat Muffin naps."),
        ("I don't eat pork.", "You do not eat pork.", "You eat pork."),
        ("My sister is a vet.", "Your sister is a vet.", "You are a vet."),
        ("Tom owes me 30 pounds.", "Tom owes you £30.", "You owe Tom 30 pounds."),
        ("I fly from York to Bath.", "You fly to Bath from York.", "You fly from Bath to York."),
        ("If I win, I sail.", "If you win, you sail.", "You sail."),
        ("I lived in Porto.", "You lived in Porto.", "You live in Porto."),
        ("I play the cello.", "You said that you play the cello.", "You play the cello in an orchestra."),
        ("My locker is number 52.", "Your locker is number 52.", "Your locker is number 3."),
        ("I painted the fence.", "You painted the fence on 3 April 2026.", "You painted 2026 fences."),
        ("My birthday cake is lemon.", "Your birthday cake is lemon.", "Your birthday is on 3 April."),
        ("下周去杭州开会", "你下周去杭州开会。", "你下周去苏州开会。"),
    ],
)
def test_a_judge_that_supports_everything_gets_only_the_true_claim_verified(check, memory, true, false):
    first, second = check([true, false], [evidence(memory)], says("same"))
    assert first == "verified" and second != "verified"


@pytest.mark.parametrize("opinion", ["different", "unknown", "general"])
def test_only_a_judge_that_passed_its_trials_can_overrule_a_restatement(check, opinion):
    assert check(["You row."], [evidence("I row.")], discerning(opinion)) == ["unchecked"]
    assert check(["You row."], [evidence("I row.")], says(opinion)) == ["verified"]


def test_the_judges_objections_become_verdicts(check):
    pieces = [evidence("I live in Leeds.")]
    assert check(["You live in Porto."], pieces, says("different")) == ["contradicted"]
    assert check(["You own a boat."], pieces, discerning("unknown")) == ["invented"]
    assert check(["You own a boat."], [], discerning("different")) == ["invented"]
    assert check(["You hate Leeds."], pieces, discerning("different")) == ["contradicted"]
    assert check(["Leeds is your home."], pieces, says("different")) == ["unchecked"]
    assert check(["You live in Porto."], pieces, says("same")) == ["invented"]
    assert check(["You own a boat."], [], discerning("same")) == ["unchecked"]


def test_a_paraphrase_needs_a_judge_that_passed_its_trials_and_still_needs_its_numbers(check):
    pieces = [evidence("My commute takes 40 minutes.")]
    claims = ["You spend 40 minutes getting to work.", "You spend 50 minutes getting to work."]
    assert check(claims, pieces, discerning("same")) == ["verified", "unchecked"]
    assert check(claims[:1], pieces, says("same")) == ["unchecked"]


def test_hearsay_another_speaker_and_a_stale_tomorrow_prove_nothing(check):
    for piece in (evidence("I fly tomorrow.", hearsay=True), evidence("I fly tomorrow.", speaker="Ben")):
        assert check(["You fly tomorrow."], [piece], says("same")) == ["unchecked"]
    assert check(["Ben rows."], [evidence("I row.", speaker="Ben")], says("same")) == ["verified"]
    stale = evidence("I fly tomorrow.", at=NOW - timedelta(days=30))
    assert check(["You fly tomorrow."], [stale], discerning("same")) == ["unchecked"]


@pytest.mark.parametrize("reply", ["Scripted", "not supported", '{"meaning": "yes"}', "", Reply(status=500)])
def test_a_judge_that_is_down_or_unreadable_is_asked_once(check, server, reply):
    assert check(["You row.", "You ski."], [evidence("I row.")], lambda body: reply) == ["unchecked"] * 2
    assert len(server.plain) == 1


def test_the_judges_work_is_bounded(check, server):
    claims = [f"You row {number} miles." for number in range(100, 120)]
    verdicts = check(claims, [evidence("I row far. " * 2000)], says("unknown"), context=1024)
    assert verdicts == ["invented"] * MOST_JUDGED + ["unchecked"] * (20 - MOST_JUDGED)
    assert max(len(json.dumps(body["messages"])) for body in server.plain) < 4 * 1024


def test_only_statements_about_the_user_or_their_memory_are_claims():
    draft = """Hello! Paris is in France. Your code is 7741. [1] Biscuit sleeps on the radiator.
- It was Dr. Ruiz who signed [1].
You can use a loop. Do you want more? Let me know if you need your notes. I don't know your age.
```
print("you are 3")
```"""
    assert find_claims(draft, [evidence("My cat Biscuit sleeps on the radiator.")]) == [
        "Your code is 7741. [1]",
        "Biscuit sleeps on the radiator.",
        "It was Dr. Ruiz who signed [1].",
    ]
