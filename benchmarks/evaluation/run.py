"""What every measure is given, and what it gives back."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import locomo
from greppa.providers import llm
from greppa.providers.replies import Reply
from greppa.providers.spec import ModelSpec

Json = dict[str, Any]
CASES = Path(__file__).with_name("cases")


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    # How many cases it is over.
    cases: int
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        high_enough = self.at_least is None or self.value >= self.at_least
        return high_enough and (self.at_most is None or self.value <= self.at_most)


def share(name: str, outcomes: Sequence[float], **target: float) -> Figure:
    return Figure(name, sum(outcomes) / len(outcomes), len(outcomes), **target)


class Skipped(Exception):
    """The measure lacks something that it needs, and says what."""


@dataclass(frozen=True)
class Run:
    configured: ModelSpec | None
    # `held_out` or `tuning`.
    split: str
    locomo_file: Path | None
    sample: int
    answer_tokens: int
    # A folder that keeps the model's replies, so that a stopped run goes on where it was.
    replies: Path | None

    @property
    def model(self) -> ModelSpec:
        if self.configured is None:
            raise Skipped("it needs GREPPA_LLM_BASE_URL and GREPPA_LLM_MODEL")
        return self.configured

    def cases(self, name: str) -> list[Json]:
        lines = (CASES / self.split / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
        return [json.loads(line) for line in lines]

    def conversations(self) -> list[locomo.Conversation]:
        if self.locomo_file is None:
            raise Skipped("it needs --locomo")
        return locomo.read(self.locomo_file)

    def answer(self, messages: Sequence[Json]) -> str:
        return self.complete(self.model, messages, max_tokens=self.answer_tokens).text

    def complete(self, model: ModelSpec, messages: Sequence[Json], **options: Any) -> Reply:
        """`llm.complete`, with all the time that a slow machine needs."""
        options["timeout"] = 600
        if self.replies is None:
            return llm.complete(model, messages, **options)
        request = json.dumps([model.remote_name, messages, options.get("schema"), options["max_tokens"]])
        kept = self.replies / f"{hashlib.sha256(request.encode()).hexdigest()}.json"
        if not kept.exists():
            reply = llm.complete(model, messages, **options)
            self.replies.mkdir(parents=True, exist_ok=True)
            kept.write_text(json.dumps({"text": reply.text, "finish_reason": reply.finish_reason}))
        return Reply(**json.loads(kept.read_text()))
