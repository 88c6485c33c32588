"""Why an answer is what it is. Only references are stored; they are resolved for whoever reads it."""

from collections.abc import Iterable, Sequence
from uuid import UUID

from chat.context.items import Decision, Json
from chat.context.prompt import Prompt
from chat.models import Message
from greppa.accounts.actors import Actor
from greppa.base.errors import Conflict
from memory.access import permitted
from memory.references import resolve

VERSION = 1
# Enough of an earlier question to recognise it.
TURN_CHARACTERS = 200

REASONS = {
    "included": "It was shown to the model.",
    "shortened": "It was too long, so the model saw only its start.",
    "irrelevant": "It is not near enough to the question.",
    "outdated": "The user has since said otherwise.",
    "duplicate": "The same text was shown already.",
    "over_limit": "Others of its kind ranked higher, and used up that kind's share.",
    "no_room": "The model's window had no room left for it.",
}


def new_trace(model: str | None, kind: str, reason: str, *, follow_up: bool = False) -> Json:
    triage = {"kind": kind, "reason": reason, "follow_up": follow_up}
    return _empty() | {"model": model, "triage": triage}


def decisions_json(decisions: Iterable[Decision]) -> list[Json]:
    return [
        {
            "kind": decision.kind,
            "reference": decision.reference,
            "outcome": decision.outcome,
            "tokens": decision.tokens,
            "number": decision.number,
            "similarity": None if decision.similarity is None else round(decision.similarity, 3),
        }
        for decision in decisions
    ]


def budget_json(prompt: Prompt) -> Json:
    return {
        "window": prompt.window,
        "limit": prompt.limit,
        "used": prompt.tokens,
        "tokenizer": prompt.count.name,
        "margin": prompt.count.margin,
        "parts": prompt.spending(),
    }


def scopes_shown(prompt: Prompt) -> list[str]:
    """Also those behind the earlier answers that it holds."""
    earlier = {scope for turn in prompt.turns for scope in turn.drew_on}
    return sorted(earlier | {scope for scope, _ in prompt.shown})


def read_trace(actor: Actor, message: Message) -> Json:
    """For a message that the actor may read. A question, or an unfinished answer, has an empty one."""
    if message.trace.get("version", VERSION) > VERSION:
        raise Conflict("This trace was written by a newer Greppa. Upgrade to read it.", code="newer_format")
    trace = _empty() | message.trace
    calls = trace["tools"]
    items = [*trace["items"], *(item for call in calls for item in call["items"])]
    evidence = [reference for claim in message.claims for reference in claim.get("evidence", ())]
    content = _Content(actor, message, [*(item["reference"] for item in items), *evidence])
    scope_ids = [run["scope_id"] for run in trace["sources"] if run["scope_id"]]
    names = {str(scope.id): scope.name for scope in permitted(actor).filter(id__in=scope_ids)}
    return trace | {
        "sources": [run | {"scope": names.get(run["scope_id"])} for run in trace["sources"]],
        "items": content.items(trace["items"]),
        "tools": [call | {"items": content.items(call["items"])} for call in calls],
        "claims": [
            claim | {"evidence": [content.of(reference) for reference in claim.get("evidence", ())]}
            for claim in message.claims
        ],
        "warnings": message.warnings,
    }


def _empty() -> Json:
    absent = dict.fromkeys(("model", "triage", "budget", "check"))
    return {"version": VERSION, **absent, "sources": [], "items": [], "tools": [], "drew_on": []}


class _Content:
    """What references stand for now."""

    def __init__(self, actor: Actor, message: Message, references: Sequence[Json]) -> None:
        hits = resolve(actor, [reference for reference in references if "scope_id" in reference])
        self._found = {(hit["scope_id"], hit["id"]): hit for hit in hits if hit["available"]}
        ids = [UUID(reference["message_id"]) for reference in references if "message_id" in reference]
        turns = Message.objects.filter(conversation=message.conversation_id, id__in=ids)
        for id_, text in turns.values_list("id", "text"):
            self._found[None, str(id_)] = {"title": "This conversation", "text": text[:TURN_CHARACTERS]}

    def of(self, reference: Json) -> Json:
        hit = self._found.get((reference.get("scope_id"), reference.get("message_id") or reference["id"]), {})
        shown = {name: hit.get(name) for name in ("title", "text", "at", "locator", "scope_name")}
        return {"reference": reference, "available": bool(hit), **shown}

    def items(self, items: Sequence[Json]) -> list[Json]:
        return [item | self.of(item["reference"]) | {"reason": REASONS[item["outcome"]]} for item in items]
