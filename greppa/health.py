"""`/healthz` gives 200 only while a message could be answered: Postgres, Redis and a generation worker."""

import psycopg
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.urls import path
from django.views.decorators.cache import never_cache
from redis import RedisError

from greppa import monitoring
from greppa.base import redis
from greppa.processes import presence

# Shorter than the time that load balancers wait.
POSTGRES_SECONDS = 2


@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    checks = {"postgres": _postgres_answers(), "redis": True, "generation": False}
    try:
        checks["generation"] = bool(presence.alive(redis.client(), "generation"))
    except RedisError:
        checks["redis"] = False
    if failing := [name for name, passed in checks.items() if not passed]:
        error = {"code": "unavailable", "message": f"Not running or not answering: {', '.join(failing)}."}
        return JsonResponse({"error": error, "checks": checks}, status=503)
    return JsonResponse({"checks": checks})


def _postgres_answers() -> bool:
    pool = connection.pool  # type: ignore[attr-defined]  # Only the Postgres backend has one.
    try:
        pool.open()
        # The pool tries each connection before lending it.
        with pool.connection(timeout=POSTGRES_SECONDS):
            return True
    except psycopg.Error:
        return False


urlpatterns = [path("healthz", healthz), path("metrics", monitoring.report)]
