"""Why an answer is what it is. Only references are stored; they are resolved for whoever reads it."""

from collections.abc import Iterable, Sequence
from typing import cast

from chat.context import earlier_calls
from chat.context.history import exchanges_before
from chat.context.instructions import instructions_for
from chat.context.items import Decision, Exchange, Json
from chat.context.limits import MESSAGES
from chat.context.prompt import Prompt
from chat.context.trace_records import VERSION, BudgetRecord, InstructionRecord, ItemRecord, Trace, TriageKind
from chat.models import Message
from greppa.accounts.actors import Actor
from greppa.base.errors import Conflict
from greppa.providers.tokens import CLIP_MARK
from memory.recall.references import key_of, resolve
from memory.scopes.access import permitted_among

REASONS = {
    "included": "It was shown to the model.",
    "shortened": "It was too long, so the model saw only its start.",
    "summarised": "The model read the part that starts here on its own, and answered from its notes on it.",
    "named": "The model was shown only the name of its document, or its heading.",
    "seen": "The model was shown the picture itself.",
    "computed": "The model asked this of the table, and was shown what follows.",
    "irrelevant": "It is not near enough to the question.",
    "outdated": "The user has since said otherwise.",
    "duplicate": "The same text was shown already.",
    "over_limit": "Others of its kind ranked higher, and used up that kind's share.",
    "no_room": "The model's window had no room left for it.",
}
_TRIMMED = "It was shown without the words that the user has since changed."


def new_trace(model: str | None, kind: TriageKind, reason: str, *, follow_up: bool = False) -> Trace:
    return _empty() | {"model": model, "triage": {"kind": kind, "reason": reason, "follow_up": follow_up}}


def decisions_json(decisions: Iterable[Decision]) -> list[ItemRecord]:
    return [cast(ItemRecord, vars(decision).copy()) for decision in decisions]


def budget_json(prompt: Prompt) -> BudgetRecord:
    return {
        "window": prompt.window,
        "limit": prompt.limit,
        "used": prompt.tokens,
        "tokenizer": prompt.count.name,
        "margin": prompt.count.margin,
        "parts": prompt.spending(),
    }


def choices_json(prompt: Prompt) -> Trace:
    """What the user chose for the chat, as it was applied."""
    records = [
        InstructionRecord(
            source=each.instruction.source,
            scope_id=each.instruction.scope_id,
            digest=each.instruction.digest,
            tokens=each.tokens,
            shown=each.shown,
        )
        for each in prompt.instructions
    ]
    return {"instructions": records, "temperature": prompt.temperature}


def scopes_shown(prompt: Prompt) -> list[str]:
    """Also those behind the earlier answers that it holds."""
    earlier = {scope for turn in prompt.turns for scope in turn.drew_on}
    instructing = {each.instruction.scope_id for each in prompt.instructions if each.shown}
    return sorted(earlier | {scope for scope, _ in prompt.shown} | set(filter(None, instructing)))


def read_trace(actor: Actor, message: Message) -> Json:
    """For a message that the actor may read. A question, or an unfinished answer, has an empty one."""
    if message.trace.get("version", VERSION) > VERSION:
        raise Conflict("This trace was written by a newer Greppa. Upgrade to read it.", code="newer_format")
    trace: Json = {**_empty(), **message.trace}
    calls = trace["tools"]
    items = [*trace["items"], *(item for call in calls for item in call["items"])]
    evidence = [reference for claim in message.claims for reference in claim.get("evidence", ())]
    content = _Content(actor, message, [*(item["reference"] for item in items), *evidence])
    scope_ids = [run["scope_id"] for run in trace["sources"] if run["scope_id"]]
    names = {str(scope.id): scope.label for scope in permitted_among(actor, scope_ids)}
    return trace | {
        "sources": [run | {"scope": names.get(run["scope_id"])} for run in trace["sources"]],
        "instructions": _with_texts(actor, message, trace.get("instructions", [])),
        "temperature": trace.get("temperature"),
        "items": content.items(trace["items"]),
        "tools": [call | {"items": content.items(call["items"])} for call in calls],
        "claims": [
            claim | {"evidence": [content.of(reference) for reference in claim.get("evidence", ())]}
            for claim in message.claims
        ],
        "warnings": message.warnings,
    }


def _with_texts(actor: Actor, message: Message, records: list[Json]) -> list[Json]:
    """A text is None once it has been changed, or may no longer be read."""
    if not records:
        return []
    project_id = message.conversation.project_id
    scopes = permitted_among(actor, [project_id]) if project_id else []
    texts = {each.digest: each.text for each in instructions_for(actor, message.conversation, scopes)}
    return [record | {"text": texts.get(record["digest"])} for record in records]


def _empty() -> Trace:
    absent = Trace(model=None, triage=None, budget=None, check=None)
    return {"version": VERSION, **absent, "sources": [], "items": [], "tools": [], "drew_on": []}


class _Content:
    """What references stand for now."""

    def __init__(self, actor: Actor, message: Message, references: Sequence[Json]) -> None:
        hits = resolve(actor, [reference for reference in references if "scope_id" in reference])
        self._found = {key_of(hit): hit for hit in hits if hit["available"]}
        self._turns: dict[str, Exchange] = {}
        ids = {reference["message_id"] for reference in references if "message_id" in reference}
        if ids and (question := message.parent):
            # Read as the prompt read them. An import can leave several messages to a turn.
            turns = exchanges_before(question, 2 * len(ids) + MESSAGES)
            own = Exchange(str(question.id), question.text, "", question.created_at)
            self._turns = {turn.message_id: turn for turn in (*turns, own)}

    def of(self, reference: Json) -> Json:
        hit = self._found.get(key_of(reference), {}) if "scope_id" in reference else {}
        if turn := self._turns.get(reference.get("message_id", "")):
            question, answer = map(
                _as_kept, (turn.question, turn.answer), reference.get("kept", (None, None))
            )
            hit = {"title": "This conversation", "text": question, "answer": answer}
        names = ("title", "filename", "text", "answer", "at", "locator", "scope_name")
        shown = {name: hit.get(name) for name in names}
        if turn and "calls" in reference:
            shown["calls"] = earlier_calls.report(earlier_calls.made_in(turn), reference["calls"])
        return {"reference": reference, "available": bool(hit), **shown}

    def items(self, items: Sequence[Json]) -> list[Json]:
        return [item | self.of(item["reference"]) | {"reason": _reason(item)} for item in items]


def _as_kept(text: str, length: int | None) -> str:
    return text if length is None or length >= len(text) else text[: length - len(CLIP_MARK)] + CLIP_MARK


def _reason(item: Json) -> str:
    trimmed = item["outcome"] == "shortened" and item["kind"] != "turn"
    return _TRIMMED if trimmed else REASONS[item["outcome"]]
