"""Reading the turns before a question leaves their bulk in Postgres, and loses nothing that they pass on."""

import pytest

from chat.branches import ancestors
from chat.context.earlier_calls import made_in
from chat.context.history import exchanges_before
from chat.context.lineage import repeats_of
from chat.models import Conversation, Message, Role

TURNS = 10
SHOWN = {"outcome": "included", "reference": {"scope_id": "team", "id": "fact", "kind": "fact"}}
REPEAT = {"scope_id": "team", "source": "note", "version": 1, "sentences": [0]}
CALL = {"tool": "send", "arguments": "{}", "result": "Größe \\ 100%"}


@pytest.fixture
def question_after(owner):
    def question_after(trace):
        common, last = {"user": owner, "conversation": Conversation.objects.create(user=owner)}, None
        for _ in range(TURNS):
            asked = Message.objects.create(role=Role.USER, parent=last, text="Well?", **common)
            last = Message.objects.create(
                role=Role.ASSISTANT, parent=asked, text="Yes.", reasoning="Hm.", trace=trace, **common
            )
        return Message.objects.create(role=Role.USER, parent=last, text="And?", **common)

    return question_after


@pytest.mark.parametrize("repeats", [[REPEAT], []])
def test_earlier_answers_come_without_their_traces(question_after, django_assert_num_queries, repeats):
    trace = {"items": [SHOWN], "drew_on": ["team"], "repeats": repeats, "outside_calls": [CALL]}
    question = question_after(trace)
    with django_assert_num_queries(1):
        turns = exchanges_before(question, 100)
        passed_on = [(turn.drew_on, made_in(turn), repeats_of(*turn.answers)) for turn in turns]
    assert passed_on == [(("team",), [CALL], repeats)] * TURNS
    answer = ancestors(question, limit=1)[0]
    assert answer.get_deferred_fields() == {"trace", "claims", "reasoning"}
    assert (answer.trace, answer.reasoning) == (trace, "Hm.")


@pytest.mark.parametrize(("trace", "sources"), [({}, []), ({"items": [SHOWN]}, ["fact"])])
def test_answers_with_no_record_of_repeats_repeat_all_that_they_were_shown(
    question_after, django_assert_num_queries, trace, sources
):
    question = question_after(trace)
    with django_assert_num_queries(2):
        found = [repeats_of(*turn.answers) for turn in exchanges_before(question, 100)]
    assert [[each["source"] for each in repeats] for repeats in found] == [sources] * TURNS
