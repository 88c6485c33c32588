import pytest

from greppa.accounts.models import ApiKey, User
from greppa.base.prepared import Prepared
from tests.support.accounts import Api


def test_each_call_binds_its_own_values_and_loads_related_rows(owner, outsider, django_assert_num_queries):
    Api(owner), Api(outsider)
    keys_of = Prepared(lambda name: ApiKey.objects.select_related("user").filter(user__username=name))
    with django_assert_num_queries(3):
        found = [
            [key.user for key in keys_of(name=n)] for n in (owner.username, outsider.username, "' OR ''='")
        ]
    assert found == [[owner], [outsider], []]


def test_a_stand_in_that_the_query_loses_is_refused(db):
    with pytest.raises(AssertionError):
        Prepared(lambda name: User.objects.filter(username__startswith=name))(name="ana")
