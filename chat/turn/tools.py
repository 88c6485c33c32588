"""The tools that a model may call. It names no scope and no user: both come from the answer's own row.

The trace keeps a call's name, outcome and references, and never its arguments or its result.
"""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from chat.context import starter, wording
from chat.context.gathering import Gatherer
from chat.context.items import Decision, Item, Json, Outcome
from chat.context.packing import MOST_ITEMS
from chat.context.prompt import Prompt, message_tokens
from chat.context.relevance import QUERY_CHARACTERS
from chat.context.trace import decisions_json
from chat.learning import remembering
from chat.models import Message
from chat.turn.draft import Draft
from greppa.base.errors import BadRequest, Refusal
from greppa.base.text import storable
from greppa.providers.replies import ModelError, Reply, ToolCall
from greppa.providers.spec import ModelSpec

MOST_ROUNDS = 3
MOST_CALLS = 4
# A call is run only if there is this much room to say how it went.
OUTCOME_TOKENS = 60


def _tool(name: str, description: str, **properties: Json) -> Json:
    required = [key for key, value in properties.items() if not value.pop("optional", False)]
    parameters = {"type": "object", "properties": properties, "required": required}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


SEARCH = _tool(
    "search_memory",
    "Search the user's notes, files, facts and past conversations.",
    query={"type": "string"},
)
REMEMBER = _tool(
    "remember",
    "Save a lasting fact that the user has just stated.",
    text={"type": "string", "description": "The user's exact words"},
)
AGENDA = _tool(
    "update_agenda",
    "Add a thing to do that the user has just stated, or mark one done.",
    action={"type": "string", "enum": ["add", "done"]},
    text={"type": "string", "description": "To add: the user's exact words, with any date. Done: the item"},
)
TOOLS = [SEARCH, REMEMBER, AGENDA]


@dataclass
class Toolbox:
    answer: Message
    draft: Draft
    prompt: Prompt
    gatherer: Gatherer
    # What the tools that write have reported.
    effects: list[str] = field(default_factory=list)

    def converse(self, model: ModelSpec) -> None:
        """Generates until the model answers. The last round offers no tools."""
        for round_ in range(MOST_ROUNDS + 1):
            if round_ == MOST_ROUNDS:
                self.prompt.tools = []
            reply = self.draft.generate(
                model, self.prompt.messages, self.prompt.tools, **options(model, self.prompt)
            )
            if not reply.tool_calls or not self.prompt.tools:
                break
            self._run(reply)
            if reply.text.strip():
                self.draft.write("\n\n")
        if not self.draft.text.strip():
            raise ModelError("The model kept calling tools, and wrote no answer.", retryable=False)

    def _run(self, reply: Reply) -> None:
        prompt, calls = self.prompt, reply.tool_calls[:MOST_CALLS]
        request: Json = {
            "role": "assistant",
            "content": reply.text,
            "tool_calls": [_call_json(call) for call in calls],
        }
        results = [{"role": "tool", "tool_call_id": call.id, "content": ""} for call in calls]
        fixed = sum(message_tokens(message, prompt.count) for message in (request, *results))
        if prompt.spare < fixed + OUTCOME_TOKENS * len(calls):
            prompt.tools = []
            self.draft.trace["tools"] += [_record(call, "no_room", 0, []) for call in calls]
            return
        prompt.extend(request, *results)
        for number, (call, result) in enumerate(zip(calls, results, strict=True), start=1):
            room = prompt.spare - OUTCOME_TOKENS * (len(calls) - number)
            result["content"] = prompt.count.clip(self._call(call, room), room)

    def _call(self, call: ToolCall, room: int) -> str:
        started, before = time.monotonic(), len(self.prompt.decisions)
        try:
            if call.name not in [tool["function"]["name"] for tool in self.prompt.tools]:
                raise BadRequest("There is no such tool.")
            tools: dict[str, Callable[[Json], str]] = {
                "search_memory": lambda arguments: self._search(_text(arguments, "query"), room),
                "remember": self._remember,
                "update_agenda": self._update_agenda,
            }
            status, result = "ok", tools[call.name](_arguments(call))
        except Refusal as refusal:
            status, result = "refused", f"Not done. {refusal.message}"
        record = _record(call, status, time.monotonic() - started, self.prompt.decisions[before:])
        self.draft.trace["tools"].append(record)
        return result

    def _search(self, query: str, room: int) -> str:
        self.draft.cue("searching")
        prompt, runs = self.prompt, len(self.gatherer.runs)
        found = self.gatherer.search(query)
        notes = []
        if any(run["status"] != "ok" for run in self.gatherer.runs[runs:]):
            notes.append("Some memory could not be searched.")
        lines: list[str] = []
        places = 0.0
        room -= prompt.count(" ".join([*notes, wording.framed([])])) + 2
        for item in found:
            line = prompt.line(item)
            tokens = prompt.count(line) + 2
            if prompt.record(item, _outcome(item, places, tokens <= room), tokens).shown:
                lines.append(line)
                room, places = room - tokens, places + item.places
        show_sources(self.draft, prompt)
        return "\n".join(
            [wording.framed(lines) if lines else "Nothing was found, or there is no room to show it.", *notes]
        )

    def _remember(self, arguments: Json) -> str:
        self.draft.cue("remembering")
        return self._write(remembering.remember, arguments)

    def _update_agenda(self, arguments: Json) -> str:
        self.draft.cue("planning")
        if arguments.get("action") not in ("add", "done"):
            raise BadRequest("Give `action` as add or done.")
        adding = arguments["action"] == "add"
        return self._write(remembering.add_to_agenda if adding else remembering.mark_done, arguments)

    def _write(self, effect: Callable[[Message, str, remembering.Check], str], arguments: Json) -> str:
        self.effects.append(effect(self.answer, _text(arguments, "text"), self.draft.check))
        return wording.inert(self.effects[-1])


def options(model: ModelSpec, prompt: Prompt) -> Json:
    """Any other model samples as its server is set to."""
    if not model.starter:
        return {}
    most = min(starter.ANSWER_TOKENS, prompt.window - prompt.tokens)
    return {"temperature": 0 if prompt.notes else starter.TEMPERATURE, "max_tokens": most}


def show_sources(draft: Draft, prompt: Prompt) -> None:
    if len(prompt.sources) > len(draft.sources):
        draft.show_sources([item.hit for item in prompt.sources if item.hit])


def _outcome(item: Item, taken: float, fits: bool) -> Outcome:
    if item.unfit:
        return item.unfit
    if taken >= MOST_ITEMS["passage"]:
        return "over_limit"
    return "included" if fits else "no_room"


def _call_json(call: ToolCall) -> Json:
    """Servers refuse a history that holds malformed arguments."""
    try:
        _arguments(call)
    except BadRequest:
        call = ToolCall(call.id, call.name, "{}")
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}


def _arguments(call: ToolCall) -> Json:
    try:
        arguments = json.loads(call.arguments)
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise BadRequest("The arguments must be a JSON object.")
    return arguments


def _text(arguments: Json, name: str) -> str:
    value = arguments.get(name)
    if not isinstance(value, str) or not (text := storable(value).strip()):
        raise BadRequest(f"Give `{name}` as text.")
    return text[:QUERY_CHARACTERS]


def _record(call: ToolCall, status: str, seconds: float, decisions: list[Decision]) -> Json:
    known = call.name in [tool["function"]["name"] for tool in TOOLS]
    record = {"name": call.name if known else "unknown", "status": status, "ms": round(seconds * 1000, 1)}
    return record | {"items": decisions_json(decisions)}
