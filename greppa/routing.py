"""Which application takes which connection."""

from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from channels.security.websocket import WebsocketDenier
from django.core.handlers.asgi import ASGIHandler
from django.urls import re_path

from chat.consumers import ChatConsumer

_sockets: list[Any] = [re_path(r"^ws/v1/?$", ChatConsumer.as_asgi()), re_path("", WebsocketDenier.as_asgi())]

application = ProtocolTypeRouter({"http": ASGIHandler(), "websocket": URLRouter(_sockets)})
