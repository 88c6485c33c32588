from ninja import Router

from chat.api import conversations, messages, sse, trace

router = Router(tags=["chat"])
for module in (messages, sse, trace, conversations):
    router.add_router("", module.router)
