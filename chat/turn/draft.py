"""The answer as one attempt writes it. Its text and reasoning are exactly those logged since a reset."""

import json
import logging
import random
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, NamedTuple

from django.conf import settings
from django.utils import timezone

from chat.context.trace_records import Trace
from chat.models import Message
from chat.stream import events
from chat.stream.events import Event
from chat.stream.log import Appender
from chat.turn import model_changes, throttle
from chat.turn.lease import Lease
from greppa.base import metrics
from greppa.base.database import release_connection
from greppa.providers import llm, windows
from greppa.providers.messages import Json, Messages, Tools, as_counted
from greppa.providers.replies import ModelError, ModelSilent, Reply
from greppa.providers.spec import ModelSpec
from memory.recall.chats import with_chat_titles

logger = logging.getLogger(__name__)

# The pauses before each further try of a failing model.
BACKOFF_SECONDS = (0.5, 1, 2, 4)
LONGEST_RETRY_AFTER = 30
# Each silent try costs a whole deadline, so there are fewer of them.
SILENT_TRIES = 2
# A slow machine may need this long to read a long prompt.
LONGEST_SILENCE = 120
# Greppa's own Ollama reads on a processor, at as little as ten tokens a second, and has no network to lose.
LONGEST_OWN_SILENCE = 15 * 60
# Beyond any real answer: these stop a model that never ends.
LONGEST_SECONDS = 30 * 60
LONGEST_TEXT = 500_000
# After this much silence, readers are told that the answer waits for the model. Text in mid-flow may pause.
WAITING_SECONDS = 5
PAUSE_SECONDS = 15

PROMPT_CUT = {
    "code": "prompt_cut",
    "message": "The model's server read less than it was sent, so the model may not have seen all that the "
    "trace lists. An administrator should set the model's context size.",
}


class Progress(NamedTuple):
    """What a draft held before a request, and so what it returns to if that request comes to nothing."""

    text: str
    reasoning: str
    seconds: float


class Draft:
    def __init__(self, answer: Message, lease: Lease, log: Appender) -> None:
        self.text = ""
        self.reasoning = ""
        self.reasoning_seconds = 0.0
        # Hits, in the order that `[1]`, `[2]`, … count them.
        self.sources: list[Json] = []
        # These are stored with the answer however it ends.
        self.claims: list[Json] = []
        self.trace: Trace = {}
        self.warnings: list[Json] = []
        self.usage: Json | None = None
        # How long this attempt has waited for a person.
        self.untimed_seconds = 0.0
        self.finish_reason = ""
        self.served_by = ""
        # Warnings about the model, which outlast any one prompt.
        self.model_warnings: list[Json] = []
        # Otherwise a reply with no text and no call is a failure.
        self.may_be_empty = False

        self._answer = answer
        self._lease = lease
        self._log = log
        self._cue = events.cue("")
        # While a request is open: when it began, or when the model last sent anything.
        self._heard_at: float | None = None
        self._has_spoken = False
        self._is_timed = True
        self._started = self._logged_at = time.monotonic()

    def check(self) -> None:
        """Raises if the attempt should stop. Call it while waiting on anything slow."""
        self._lease.check()
        now = time.monotonic()
        if self._is_timed and now - self._started - self.untimed_seconds > LONGEST_SECONDS:
            raise ModelError(f"The answer took over {LONGEST_SECONDS // 60} minutes.", retryable=False)
        patience = PAUSE_SECONDS if self.text else WAITING_SECONDS
        if self._heard_at and now - self._heard_at > patience and "since" not in self._cue.data:
            since = timezone.now() - timedelta(seconds=now - self._heard_at)
            self.cue("waiting_for_model", since=since.isoformat(timespec="seconds"))
        if now - self._logged_at > settings.GREPPA_RESUME_WINDOW / 3:
            # Keeps the log alive, and its readers from stalling, through work that shows no text.
            self._emit(self._cue if self._cue.data["status"] else events.cue("thinking"))

    def cue(self, status: str, **details: str) -> None:
        if (status, details.get("progress")) != (self._cue.data["status"], self._cue.data.get("progress")):
            self.tell(events.cue(status, **details))

    def tell(self, event: Event) -> None:
        """Logs an event that is no part of the text."""
        if event.type == "cue":
            self._cue = event
        self._emit(event)

    @contextmanager
    def untimed(self) -> Iterator[None]:
        """A wait for a person does not count towards the answer's longest time."""
        began, self._is_timed = time.monotonic(), False
        try:
            yield
        finally:
            self.untimed_seconds += time.monotonic() - began
            self._is_timed = True

    def show_sources(self, hits: Sequence[Json]) -> None:
        """All the sources so far."""
        self.sources = with_chat_titles(self._answer.actor, hits)
        self._emit(Event("sources", {"sources": self.sources}))

    def write(self, text: str) -> None:
        if not text:
            return
        if len(self.text) > LONGEST_TEXT:
            raise ModelError(f"The answer grew past {LONGEST_TEXT:,} characters.", retryable=False)
        self._emit(events.token(text))
        self.text += text
        if not self._has_spoken:
            self._has_spoken = True
            metrics.observe("first_token", (timezone.now() - self._answer.created_at).total_seconds())

    def think(self, text: str) -> None:
        if len(self.reasoning) > LONGEST_TEXT:
            raise ModelError(f"The model's reasoning grew past {LONGEST_TEXT:,} characters.", retryable=False)
        if text:
            self._emit(events.reasoning(text))
            self.reasoning += text

    def reset(self, reason: str) -> None:
        self._emit(events.reset(reason))
        self.text, self.reasoning, self.reasoning_seconds = "", "", 0.0

    def start_over(self, text: str) -> None:
        """Withdraws what came of a prompt that did not fit the model. Code wrote `text`, so that stays."""
        self._return_to(Progress(text, "", 0), "retry")
        if self.sources:
            self.show_sources([])

    def prepare(self, model: ModelSpec) -> ModelSpec:
        """The model as it is to be prompted, with the window that its server gives now."""
        self.served_by, self.model_warnings = model.served_by, model_changes.warnings(self._answer, model)
        if windows.is_due(model):
            throttle.leave()
        with self._waiting():
            return windows.looked_up(model, self.check)

    def generate(self, model: ModelSpec, messages: Messages, tools: Tools = (), **options: Any) -> Reply:
        """Streams the model's reply onto the text so far, and tries again while that may help."""
        before, silent = Progress(self.text, self.reasoning, self.reasoning_seconds), 0
        pauses = iter(BACKOFF_SECONDS)
        while True:
            try:
                return self._stream(model, messages, tools, options, before)
            except ModelError as error:
                silent += isinstance(error, ModelSilent)
                if not error.retryable or silent == SILENT_TRIES or (pause := next(pauses, None)) is None:
                    raise
                logger.warning(
                    "The model failed (%s), and is tried again", type(error.__cause__ or error).__name__
                )
                pause = max(pause * random.uniform(0.75, 1), min(error.retry_after or 0, LONGEST_RETRY_AFTER))
            metrics.count("model_retries")
            self._return_to(before, "retry")
            self.cue("retrying")
            self.pause(pause)

    def complete(self, model: ModelSpec, messages: Messages, **options: Any) -> Reply:
        """`llm.complete`, ended by a cancel and counted in the answer's usage."""
        release_connection()
        reply = llm.complete(model, messages, check=self.check, **options)
        self._count(messages, reply)
        return reply

    def _stream(
        self, model: ModelSpec, messages: Messages, tools: Tools, options: Json, before: Progress
    ) -> Reply:
        self.cue("generating")
        throttle.leave()
        started, reply = time.monotonic(), None

        def on_reasoning(pieces: list[str]) -> None:
            self._heard_at = time.monotonic()
            self.cue("thinking")
            text = "".join(pieces)
            if self.reasoning == before.reasoning:
                # An empty pair of tags is no reasoning, and each round's starts a paragraph.
                if not text.strip():
                    return
                text = ("\n\n" if self.reasoning else "") + text.lstrip()
            self.think(text)
            self.reasoning_seconds = before.seconds + self._heard_at - started

        def on_progress(pieces: list[str]) -> None:
            self._heard_at = time.monotonic()
            self.cue("generating" if pieces else "thinking")
            self.write("".join(pieces))

        try:
            with self._waiting():
                reply = llm.stream(
                    model,
                    messages,
                    tools=tools,
                    on_progress=on_progress,
                    on_reasoning=on_reasoning,
                    on_restart=lambda: self._return_to(before, "reasoning"),
                    check=self.check,
                    silence=_longest_silence(model),
                    **options,
                )
        finally:
            part = Reply(self.text[len(before.text) :], reasoning=self.reasoning[len(before.reasoning) :])
            if reply or part.text or part.reasoning:
                self._count(messages, reply or part)
        self.finish_reason = reply.finish_reason
        if reply.seems_cut(messages) and PROMPT_CUT not in self.model_warnings:
            self.model_warnings.append(PROMPT_CUT)
        if not (reply.tool_calls or self.text.strip() or self.may_be_empty):
            cause = f"The model stopped ({reply.finish_reason}) without writing anything."
            if reply.has_thought and reply.finish_reason == "length":
                cause += " It spent its room on thinking. It needs more, or a lower reasoning effort."
            raise ModelError(cause, retryable=reply.finish_reason == "stop")
        return reply

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        release_connection()
        self._heard_at = time.monotonic()
        try:
            yield
        finally:
            self._heard_at = None

    def _return_to(self, before: Progress, reason: str) -> None:
        if (self.text, self.reasoning) != (before.text, before.reasoning):
            self.reset(reason)
            self.think(before.reasoning)
            self.write(before.text)
            self.reasoning_seconds = before.seconds

    def _count(self, messages: Messages, reply: Reply) -> None:
        usage = self.usage = self.usage or {"prompt_tokens": 0, "completion_tokens": 0}
        if reply.usage is None:
            # Quotas must hold where a server reports nothing, and for an answer that was cut off.
            usage["estimated"] = True
        spent = reply.usage or {
            "prompt_tokens": len(json.dumps(as_counted(messages), ensure_ascii=False)) // 4,
            "completion_tokens": len(reply.text + reply.reasoning) // 4,
        }
        for name, tokens in spent.items():
            usage[name] += tokens
        usage["total_tokens"] = usage["prompt_tokens"] + usage["completion_tokens"]

    def pause(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            self.check()
            time.sleep(0.05)

    def _emit(self, *logged: Event) -> None:
        self._lease.confirm()
        self._log.append(*logged)
        self._logged_at = time.monotonic()


def _longest_silence(model: ModelSpec) -> float:
    if model.on_own_ollama:
        return LONGEST_OWN_SILENCE
    return min(LONGEST_SILENCE, settings.GREPPA_RESUME_WINDOW / 2)
