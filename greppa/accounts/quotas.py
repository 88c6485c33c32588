"""Token quotas. Tokens are counted after they are spent, so running answers may pass the limit."""

from datetime import date

from dateutil.relativedelta import relativedelta
from django.db import connection
from django.utils import timezone

from greppa.accounts.models import TokenUsage, User
from greppa.base.errors import Forbidden

# The SELECT makes it do nothing for an account that was erased while its answer ran.
_ADD = f"""
    INSERT INTO {TokenUsage._meta.db_table} AS usage (user_id, month, tokens)
    SELECT id, %s, %s FROM {User._meta.db_table} WHERE id = %s
    ON CONFLICT (user_id, month) DO UPDATE SET tokens = usage.tokens + EXCLUDED.tokens
"""
# More than any one request can spend. The count comes from the model's server, which may report anything.
_MOST_AT_ONCE = 100_000_000


def this_month() -> date:
    return timezone.now().date().replace(day=1)


def next_month() -> date:
    return this_month() + relativedelta(months=1)


def tokens_used(user: User) -> int:
    return user.token_usage.filter(month=this_month()).values_list("tokens", flat=True).first() or 0


def check_tokens(user: User) -> None:
    """Refuses someone who has spent this month's tokens. Makes no query for someone without a quota."""
    if user.token_quota is not None and tokens_used(user) >= user.token_quota:
        raise Forbidden(
            f"You have used this month's {user.token_quota:,} tokens. "
            f"Wait until {next_month()}, or ask an administrator for more.",
            code="quota_exceeded",
        )


def record_tokens(user: User, count: int) -> None:
    if count > 0:
        with connection.cursor() as cursor:
            cursor.execute(_ADD, [this_month(), min(count, _MOST_AT_ONCE), user.pk])
