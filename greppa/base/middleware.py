"""Gives refusals their form where the API's own handler doesn't: under pages, and for a wrong method."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from greppa.base.errors import Refusal


class RefusalMiddleware(MiddlewareMixin):
    # Being last, this keeps the middleware before it on one thread. Each would change threads twice.
    async_capable = False

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, Refusal):
            return None
        response = render(request, "refusal.html", {"refusal": exception}, status=exception.status)
        for name, value in exception.headers.items():
            response[name] = value
        return response

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code != 405 or not request.path.startswith("/api/"):
            return response
        cause = {"code": "method_not_allowed", "message": f"This route takes only {response['Allow']}."}
        return JsonResponse({"error": cause}, status=405, headers={"Allow": response["Allow"]})
