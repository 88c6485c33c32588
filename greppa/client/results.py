"""What the client returns. Fields and event types that a later server adds are let through or ignored."""

from datetime import date, datetime
from typing import Any, Literal, TypedDict

from pydantic import BaseModel


class GreppaError(Exception):
    """`code` is the server's, or `network` when it stayed out of reach. `status` is HTTP's, if any."""

    def __init__(self, code: str, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.status = status


class SendOptions(TypedDict, total=False):
    conversation_id: str | None
    parent_id: str | None
    scopes: list[str] | None
    model: str | None
    idempotency_key: str
    temporary: bool
    tools: list[str] | None
    # Each is {scope_id, document_id}.
    attachments: list[dict[str, str]]
    project_id: str | None
    instructions: str | None
    temperature: float | None


class SearchFilters(TypedDict, total=False):
    kinds: list[str] | None
    document_ids: list[str] | None
    since: date | str | None
    until: date | str | None


class FactFields(TypedDict, total=False):
    kind: str | None
    about: str | None
    always: bool
    pinned: bool
    due_at: date | str | None
    repeat: str | None
    expires_at: date | str | None


class FactChanges(FactFields, total=False):
    text: str
    done: bool


class FactFilters(TypedDict, total=False):
    query: str | None
    kind: list[str] | str | None
    about: str | None
    done: bool | None
    superseded: bool
    expired: bool


class ProjectFields(TypedDict, total=False):
    instructions: str
    model: str
    closed: bool


class ProjectChanges(ProjectFields, total=False):
    name: str


class Accepted(BaseModel):
    message_id: str
    conversation_id: str


Decision = Literal["once", "always", "deny"]


class ToolCall(BaseModel):
    """A call of an outside tool."""

    call_id: str
    server: str
    tool: str
    # JSON, as a person should be shown it.
    arguments: str
    status: str
    decision: str | None
    note: str
    result: str
    expires_at: str


class ConsentNeeded(GreppaError):
    """The answer is still waiting. Give `consent` a decision, and `wait` again."""

    def __init__(self, message_id: str, call: ToolCall) -> None:
        message = f"The answer waits for consent to call {call.tool} at {call.server}. Pass `on_consent`."
        super().__init__("consent_needed", message)
        self.message_id = message_id
        self.call = call


class Hit(BaseModel):
    id: int | str
    scope_id: str
    document_id: str | None
    title: str
    filename: str = ""
    text: str
    score: float
    locator: dict[str, Any]
    kind: str = ""
    at: datetime | None = None
    # Of a source from the web.
    url: str | None = None


class Fact(BaseModel):
    id: str
    scope_id: str
    kind: str
    text: str
    status: str
    # The `quote` that it came from, with its `message_id` and `conversation_id`.
    source: dict[str, Any]
    about: str | None
    always: bool
    pinned: bool
    done: bool
    learned_at: datetime
    due_at: datetime | None
    repeat: str | None
    next_due_at: datetime | None
    expires_at: datetime | None
    # It only says that the fact that it supersedes is no longer true.
    ending: bool
    supersedes: str | None
    superseded_by: str | None


class Project(BaseModel):
    # Also the id of its scope.
    id: str
    name: str
    instructions: str
    model: str
    personal: bool
    closed: bool
    org_id: str | None
    role: str
    created_at: datetime


class Context(BaseModel):
    """What Greppa would show a model of the user's memory."""

    text: str
    # What [1], [2] and so on stand for in the text.
    sources: list[Hit]
    tokens: int
    warnings: list[dict[str, Any]]


class Document(BaseModel):
    id: str
    title: str = ""
    status: str
    error: Any = None
    warnings: list[str] = []
    # From 0 to 1.
    progress: float = 0
    kind: str = ""
    filename: str = ""
    passage_count: int = 0
    # Rises with every edit.
    revision: int = 0


class Answer(BaseModel):
    """The data of a `done` event."""

    text: str
    status: str
    sources: list[Hit]
    claims: list[dict[str, Any]]
    usage: dict[str, Any] | None
    model: str
    finish_reason: str
    warnings: list[dict[str, Any]]
    reasoning: str = ""
    reasoning_seconds: float | None = None


class Event(BaseModel):
    type: str
    data: dict[str, Any]
    id: str | None
    # With this event applied: the answer's text so far, and the cursor to resume from.
    text: str
    cursor: str | None
    # What the model has thought so far, which is no part of the text.
    reasoning: str = ""
