"""The page that tells why an answer came out as it did, from its trace."""

from dataclasses import dataclass
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from chat.access import access_message
from chat.context.items import SHOWN, Json
from chat.context.trace import read_trace
from chat.context.trace_records import BudgetRecord
from chat.markdown.citations import cited_numbers
from chat.models import Message
from greppa.accounts.actors import Actor
from greppa.accounts.authentication import actor_page

# In the order of the picture. Each has its colour in why.css.
_PARTS = {
    "instructions": "Instructions",
    "written": "Instructions that you set",
    "tools": "Tools",
    "identity": "Identity",
    "preference": "Remembered instructions",
    "pinned": "Pinned facts",
    "agenda": "Agenda",
    "fact": "Facts",
    "attachment": "Attachments",
    "web": "Web pages",
    "passage": "Passages",
    "past": "Past chats",
    "episode": "Episodes",
    "turn": "Recent turns",
    "question": "Question",
}
# A longer list is folded, so that what follows it stays within reach.
MOST_UNFOLDED = 10


@dataclass(frozen=True)
class Segment:
    """One part of the prompt. Its start and width are percentages of the whole prompt."""

    kind: str
    name: str
    tokens: int
    start: float
    width: float


@dataclass(frozen=True)
class Seen:
    """Some of what the model saw."""

    name: str
    items: list[Json]
    is_open: bool


@actor_page
def show(request: HttpRequest, actor: Actor, message_id: UUID) -> HttpResponse:
    message = access_message(actor, message_id)
    trace = read_trace(actor, message)
    context = {
        "message": message,
        "trace": trace,
        "segments": _segments(trace["budget"]) if trace["budget"] else [],
        "seen": _seen(message, [item for item in trace["items"] if item["outcome"] in SHOWN]),
        "dropped": [item for item in trace["items"] if item["outcome"] not in SHOWN],
    }
    return render(request, "chat/why.html", context)


def _seen(message: Message, items: list[Json]) -> list[Seen]:
    """What the answer cites comes first. A long chat's turns would bury it."""
    numbers = cited_numbers(message.text, len(message.sources))
    cited = [item for item in items if item["number"] in numbers]
    others = [item for item in items if item["number"] not in numbers and item["kind"] != "turn"]
    turns = [item for item in items if item["kind"] == "turn"]
    lists = [
        Seen("Cited in the answer", cited, True),
        Seen("Not cited" if cited else "Memory and other sources", others, len(others) <= MOST_UNFOLDED),
        Seen("Earlier turns, the latest first", turns, len(turns) <= MOST_UNFOLDED),
    ]
    return [each for each in lists if each.items]


def _segments(budget: BudgetRecord) -> list[Segment]:
    segments, start, total = [], 0.0, sum(budget["parts"].values())
    for kind, tokens in (dict.fromkeys(_PARTS, 0) | budget["parts"]).items():
        if tokens:
            segments.append(Segment(kind, _PARTS.get(kind, kind), tokens, start, 100 * tokens / total))
            start += segments[-1].width
    return segments
