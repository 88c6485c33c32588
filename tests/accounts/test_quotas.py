from datetime import date

import pytest

from greppa.accounts.models import UNLIMITED
from greppa.accounts.quotas import check_tokens, record_tokens, tokens_used
from greppa.base.errors import Refusal
from tests.accounts.people import browser


def test_a_quota_is_the_users_own_or_the_installations(owner, settings):
    assert owner.token_quota is owner.storage_quota is None
    settings.GREPPA_TOKEN_QUOTA, settings.GREPPA_STORAGE_QUOTA = 100, 200
    assert (owner.token_quota, owner.storage_quota) == (100, 200)
    owner.own_token_quota, owner.own_storage_quota = UNLIMITED, 0
    assert (owner.token_quota, owner.storage_quota) == (None, 0)


def test_tokens_are_counted_by_user_and_month(owner, teammate, settings, django_assert_num_queries):
    settings.GREPPA_TOKEN_QUOTA = 1000
    owner.token_usage.create(month=date(2020, 1, 1), tokens=5000)
    with django_assert_num_queries(2):
        record_tokens(owner, 999)
        check_tokens(owner)
    record_tokens(owner, 1)
    with pytest.raises(Refusal, match="1,000 tokens"):
        check_tokens(owner)
    assert tokens_used(teammate) == 0
    assert "1,000 of 1,000" in browser(owner).get("/settings/").text
