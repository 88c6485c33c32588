"""Rate limits, counted in Redis. While Redis is down each process counts alone, so they still hold."""

import time
from functools import cache, lru_cache

from django.conf import settings
from limits import RateLimitItem, parse
from limits.storage import MemoryStorage, RedisStorage
from limits.strategies import FixedWindowRateLimiter
from redis import RedisError

from greppa.base import redis
from greppa.base.errors import RateLimited

_parsed = lru_cache(parse)
_alone = FixedWindowRateLimiter(MemoryStorage())


@cache
def _shared() -> FixedWindowRateLimiter:
    return FixedWindowRateLimiter(RedisStorage("redis://", connection_pool=redis.client().connection_pool))


def spend(rate: str, *, what: str, who: object) -> None:
    """Counts one of `what` (a plural noun) against `who`, and refuses past a rate such as "60/minute"."""
    if not settings.GREPPA_RATE_LIMITS:
        return
    try:
        _hit(_shared(), _parsed(rate), what, str(who))
    except RedisError:
        _hit(_alone, _parsed(rate), what, str(who))


def _hit(limiter: FixedWindowRateLimiter, rate: RateLimitItem, what: str, who: str) -> None:
    if not limiter.hit(rate, what, who):
        wait = limiter.get_window_stats(rate, what, who).reset_time - time.time()
        raise RateLimited(f"Too many {what}: the limit is {rate}. Wait and try again.", retry_after=wait)
