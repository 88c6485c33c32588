"""The HTTP API: every app's routes behind one authentication and one error format."""

import logging
from collections.abc import Sequence

from django.core.exceptions import RequestDataTooBig
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError

import chat.api
import chat.gateway.api
import chat.learning.api
import chat.memory_imports.api
import chat.outside_tools.api
import chat.portability.api
import chat.sharing.api
import chat.web.api
import memory.api
import memory.reminders.api
import memory.teams.api
from greppa.accounts.authentication import BearerKey, LoginCookie
from greppa.base.database import DATABASE_DOWN, NOT_ANSWERING
from greppa.base.errors import (
    BadRequest,
    Forbidden,
    NotFound,
    Refusal,
    TooLarge,
    Unauthorized,
    Unavailable,
    invalid,
)

logger = logging.getLogger(__name__)

api = NinjaAPI(title="Greppa", version="1", urls_namespace="api", auth=[BearerKey(), LoginCookie()])
for module in (
    chat.api,
    chat.web.api,
    chat.gateway.api,
    chat.learning.api,
    chat.memory_imports.api,
    chat.outside_tools.api,
    memory.api,
    memory.reminders.api,
    memory.teams.api,
    chat.portability.api,
    chat.sharing.api,
):
    api.add_router("", module.router)


def refuse(refusal: Refusal) -> HttpResponse:
    return JsonResponse({"error": refusal.as_json()}, status=refusal.status, headers=refusal.headers)


def _field(location: Sequence[object]) -> Sequence[object]:
    """Without the names of the body and of the route's argument, which mean nothing to the caller."""
    return location[2:] if location[0] == "body" else location[1:]


@api.exception_handler(Exception)
def on_error(request: HttpRequest, error: Exception) -> HttpResponse:
    match error:
        case Refusal():
            return refuse(error)
        case Http404():
            return refuse(NotFound("There is nothing at this address. /api/v1/docs lists the routes."))
        case AuthenticationError():
            return refuse(Unauthorized("Log in, or send `Authorization: Bearer KEY`."))
        case ValidationError():
            return refuse(invalid((_field(problem["loc"]), problem["msg"]) for problem in error.errors))
        case RequestDataTooBig() | HttpError(__cause__=RequestDataTooBig()):
            return refuse(TooLarge("The request's body is too large. Send long text as a file."))
        case HttpError(status_code=403):
            return refuse(
                Forbidden("The CSRF token is missing or wrong. Reload the page, or set X-CSRFToken.")
            )
        case HttpError():
            return refuse(BadRequest(f"{error.message}. Send a JSON object."))
        case _ if isinstance(error, DATABASE_DOWN):
            return refuse(Unavailable(NOT_ANSWERING))
    logger.error("%s %s failed", request.method, request.path, exc_info=error)
    cause = {"code": "server_error", "message": "The server failed. Its log has the cause."}
    return JsonResponse({"error": cause}, status=500)


for kind in (AuthenticationError, ValidationError, HttpError, Http404):
    api.exception_handler(kind)(on_error)


@csrf_exempt
def unknown_route(request: HttpRequest) -> HttpResponse:
    return on_error(request, Http404())
