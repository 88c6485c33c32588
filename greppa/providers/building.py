"""Putting a reply together from a stream. Reasoning never stays text, and no field of it is lost."""

import json
import re
from typing import Any

from greppa.base.text import storable
from greppa.providers.endings import is_cut_short, usual_name
from greppa.providers.messages import Json
from greppa.providers.replies import ModelError, Piece, Refused, Reply, ToolCall
from greppa.providers.thinking import ThinkFilter

# A stream cuts these fields into pieces. Any other may simply be repeated in each chunk.
_STREAMED = re.compile("text|content|summary|thinking|reasoning")


class ReplyBuilder:
    """Takes a stream's chunks, or a plain response as a single chunk."""

    def __init__(self, think: ThinkFilter, key: str = "") -> None:
        self.reply = Reply()
        self._think = think
        self._key = key
        self._half_pairs = {"text": "", "reasoning": ""}
        self._calls: dict[object, ToolCall] = {}
        # The content as it came: pieces of text, or of typed parts.
        self._content: list[str | Json] = []
        self._has_parts = False
        # The reasoning that came apart from the text.
        self._apart = ""

    def add(self, chunk: Any) -> list[Piece]:
        """Gives nothing if the chunk was no progress."""
        chunk = chunk[0] if isinstance(chunk, list) else chunk
        if chunk.get("error"):
            raise Refused(chunk["error"], key=self._key)
        if usage := chunk.get("usage"):
            self.reply.usage = {
                key: int(usage.get(key) or 0) for key in ("prompt_tokens", "completion_tokens")
            }
            self.reply.has_thought |= bool(
                (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
            )
        if not chunk.get("choices"):
            return []
        choice = chunk["choices"][0]
        delta = choice.get("delta") or choice.get("message") or {}
        for fragment in delta.get("tool_calls") or ():
            self._add_fragment(fragment)
        extras = {key: delta[key] for key in delta if key not in ("role", "content", "tool_calls", "index")}
        _merge(self.reply.extras, extras)
        text, thoughts = self._read(delta.get("content") or "")
        thoughts = self._clean(thoughts or _reasoning_in(extras), "reasoning")
        if thoughts:
            self._apart += thoughts
            self._think.unopened = False
        text = self._think.feed(self._clean(text or delta.get("refusal") or "", "text"))
        if reason := choice.get("finish_reason"):
            if reason == "error":
                raise Refused(choice.get("error") or "it gave no reason.", key=self._key)
            if not self.reply.finish_reason:
                text += self._think.rest(cut_short=is_cut_short(reason))
            self.reply.finish_reason = storable(usual_name(reason))[:40]
        moved = delta.get("content") or delta.get("tool_calls") or any(extras.values())
        return self._pieces(thoughts, text) or ([Piece("text")] if moved else [])

    def finished(self) -> Reply:
        reply = self.reply
        if not reply.finish_reason:
            raise ModelError("The model closed the connection before it had finished.")
        reply.has_thought |= bool(reply.reasoning.strip())
        if self._has_parts:
            _extend(reply.extras.setdefault("content", []), _as_parts(self._content))
        elif reply.reasoning != self._apart:
            reply.extras["content"] = storable(_text_in(self._content))
        return reply

    def _pieces(self, thoughts: str, text: str) -> list[Piece]:
        reply, restart = self.reply, []
        if self._think.took_back:
            self._think.took_back, restart = False, [Piece("restart")]
            reply.text, reply.reasoning, thoughts = "", "", self._apart
        thoughts += self._think.take_thoughts()
        # Servers that take the thinking out leave the blank lines that followed it.
        text = text.lstrip() if self._apart and not reply.text else text
        reply.reasoning += thoughts
        reply.text += text
        return restart + [
            piece for piece in (Piece("reasoning", thoughts), Piece("text", text)) if piece.text
        ]

    def _read(self, content: str | list[Json]) -> tuple[str, str]:
        """The text and the thinking in a delta's content."""
        if isinstance(content, str):
            self._content.append(content)
            return content, ""
        parts = _as_parts(content)
        self._has_parts = True
        self._content += parts
        thinking = [
            part for part in parts if part.get("type") in ("thinking", "reasoning") or part.get("thought")
        ]
        return _text_in([part for part in parts if part not in thinking]), _text_in(thinking)

    def _clean(self, piece: str, kind: str) -> str:
        # Servers that count in UTF-16 may cut a character between two chunks.
        piece, self._half_pairs[kind] = self._half_pairs[kind] + piece, ""
        if piece.isascii():
            return storable(piece)
        if re.fullmatch("[\ud800-\udbff]", piece[-1:]):
            piece, self._half_pairs[kind] = piece[:-1], piece[-1]
        return storable(piece.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))

    def _add_fragment(self, fragment: Json) -> None:
        index, call_id, function = fragment.get("index"), fragment.get("id"), fragment.get("function") or {}
        call = self._calls.get(index)
        # Some servers give every call the same index, and some give no id either.
        if call is None or (
            call_id != call.id if call_id else function.get("name") and call.parsed_arguments() is not None
        ):
            call = self._calls[index] = ToolCall(call_id or f"call{len(self.reply.tool_calls):05}")
            self.reply.tool_calls.append(call)
        call.name = storable(function.get("name") or call.name)
        arguments = function.get("arguments") or ""
        call.arguments += storable(arguments if isinstance(arguments, str) else json.dumps(arguments))
        _merge(
            call.extras,
            {key: fragment[key] for key in fragment if key not in ("index", "id", "type", "function")},
        )


def _as_parts(content: list[Any]) -> list[Json]:
    return [{"type": "text", "text": part} if isinstance(part, str) else part for part in content if part]


def _reasoning_in(extras: Json) -> str:
    """Some servers send the same reasoning under two names."""
    names = ("reasoning_content", "reasoning", "reasoning_text", "thinking", "reasoning_details")
    return next((text for name in names if name in extras and (text := _text_in(extras[name]))), "")


def _text_in(value: object) -> str:
    if isinstance(value, list):
        return "".join(map(_text_in, value))
    if isinstance(value, dict):
        return _text_in([value.get(key) for key in ("text", "thinking", "summary")])
    return value if isinstance(value, str) else ""


def _merge(whole: Json, delta: Json) -> None:
    """Adds a chunk's fields to those of the chunks before it."""
    for key, value in delta.items():
        held = whole.get(key)
        if isinstance(held, dict) and isinstance(value, dict):
            _merge(held, value)
        elif isinstance(held, list) and isinstance(value, list):
            _extend(held, value)
        elif isinstance(held, str) and isinstance(value, str):
            whole[key] = held + value if value != held or _STREAMED.search(key) else held
        elif value not in (None, []):
            whole[key] = value


def _extend(parts: list[Any], more: list[Any]) -> None:
    """A part continues the one before it if both are pieces of the same text."""
    for part in more:
        last = parts[-1] if parts else None
        if (
            isinstance(last, dict)
            and isinstance(part, dict)
            and _text_in(last)
            and not last.get("signature")
            and all(last.get(key) == part.get(key) for key in ("type", "index", "thought"))
        ):
            _merge(last, part)
        else:
            parts.append(part)
