"""A link that is handed to someone else names the public address, however its maker reached the server."""

from django.conf import settings
from django.http import HttpRequest


def absolute(request: HttpRequest, path: str) -> str:
    return (
        settings.GREPPA_PUBLIC_URL + path if settings.GREPPA_PUBLIC_URL else request.build_absolute_uri(path)
    )
