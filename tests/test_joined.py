"""The hand-written join gives the same objects as the ORM's."""

import pytest

from chat.models import Conversation, Message, Role
from chat.turn.queueing import startable_answer
from tests.support.accounts import Api

RELATED = ("user", "key", "conversation", "parent")


def stored(row):
    return row and {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}


@pytest.mark.parametrize("with_key", [True, False])
def test_an_answer_comes_with_its_rows_in_one_query(owner, django_assert_num_queries, with_key):
    key = Api(owner).actor.key if with_key else None
    common = {"user": owner, "key": key, "conversation": Conversation.objects.create(user=owner, title="Ü")}
    question = Message.objects.create(role=Role.USER, text="100%s", attachments=[{"a": [1]}], **common)
    answer = Message.objects.create(role=Role.ASSISTANT, parent=question, is_open=True, **common)
    expected = Message.objects.select_related(*RELATED).get(id=answer.id)
    with django_assert_num_queries(1):
        found = startable_answer(answer.id)
        assert stored(found) == stored(expected) and not found.is_relayed and not found._state.adding
        for name in RELATED:
            assert stored(getattr(found, name)) == stored(getattr(expected, name))
    assert startable_answer(question.id) is None
