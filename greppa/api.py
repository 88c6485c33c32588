"""The HTTP API: every app's routes behind one authentication and one error format."""

import logging

from django.core.exceptions import RequestDataTooBig
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError

import chat.api
import chat.learning.api
import greppa.portability.api
import greppa.teams.api
import memory.api
from greppa.accounts.authentication import BearerKey, LoginCookie
from greppa.base.errors import BadRequest, Forbidden, Refusal, TooLarge, Unauthorized, Unavailable

logger = logging.getLogger(__name__)

api = NinjaAPI(title="Greppa", version="1", urls_namespace="api", auth=[BearerKey(), LoginCookie()])
for module in (chat.api, chat.learning.api, memory.api, greppa.teams.api, greppa.portability.api):
    api.add_router("", module.router)


def refuse(refusal: Refusal) -> HttpResponse:
    return JsonResponse({"error": refusal.as_json()}, status=refusal.status, headers=refusal.headers)


@api.exception_handler(Exception)
def on_error(request: HttpRequest, error: Exception) -> HttpResponse:
    match error:
        case Refusal():
            return refuse(error)
        case AuthenticationError():
            return refuse(Unauthorized("Log in, or send `Authorization: Bearer KEY`."))
        case ValidationError():
            causes = (f"{'.'.join(map(str, e['loc'][1:]))}: {e['msg']}" for e in error.errors[:5])
            return refuse(BadRequest(f"The request is not valid. {'; '.join(causes)}."))
        case RequestDataTooBig() | HttpError(__cause__=RequestDataTooBig()):
            return refuse(TooLarge("The request's body is too large. Send long text as a file."))
        case HttpError(status_code=403):
            return refuse(Forbidden("The CSRF token is missing or wrong. Send it as X-CSRFToken."))
        case HttpError():
            return refuse(BadRequest(f"{error.message}. Send a JSON object."))
        case OperationalError() | InterfaceError():
            return refuse(Unavailable("The database is not answering. Try again shortly."))
    logger.error("%s %s failed", request.method, request.path, exc_info=error)
    cause = {"code": "server_error", "message": "The server failed. Its log has the cause."}
    return JsonResponse({"error": cause}, status=500)


for kind in (AuthenticationError, ValidationError, HttpError):
    api.exception_handler(kind)(on_error)
