"""Reads LoCoMo, whose file is given by argument and is no part of this repository.

LoCoMo is by Maharana, Lee, Tulyakov, Bansal, Barbieri and Fang, "Evaluating Very Long-Term Conversational
Memory of LLM Agents" (arXiv 2402.17753), from github.com/snap-research/locomo, under CC BY-NC 4.0. The
questions and evidence labels are theirs.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

# The fifth category is adversarial: its questions have no answer in the conversation.
CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
_TURN_ID = re.compile(r"D\d+:\d+")


@dataclass(frozen=True)
class Turn:
    id: str
    speaker: str
    text: str


@dataclass(frozen=True)
class Session:
    at: datetime
    turns: list[Turn]

    def body(self) -> dict[str, Any]:
        """As a transcript for `POST /scopes/{scope}/documents`."""
        return {"at": self.at.isoformat(), "turns": [vars(turn) for turn in self.turns]}


@dataclass(frozen=True)
class Question:
    text: str
    answer: str
    category: int
    evidence: frozenset[str]  # ids of turns, never empty

    def recall(self, turn_ids: Iterable[str]) -> float:
        return len(self.evidence & set(turn_ids)) / len(self.evidence)


@dataclass(frozen=True)
class Conversation:
    id: str
    sessions: list[Session]
    questions: list[Question]

    @property
    def turns(self) -> list[Turn]:
        return [turn for session in self.sessions for turn in session.turns]


def read(path: Path | str) -> list[Conversation]:
    """Each conversation, with its questions of categories 1 to 4 whose evidence exists."""
    return [_conversation(sample) for sample in json.loads(Path(path).read_bytes())]


def _conversation(sample: dict[str, Any]) -> Conversation:
    talk = sample["conversation"]
    numbers = sorted(int(key[8:]) for key in talk if re.fullmatch(r"session_\d+", key))
    sessions = [
        Session(_time(talk[f"session_{n}_date_time"]), [_turn(turn) for turn in talk[f"session_{n}"]])
        for n in numbers
    ]
    known = {turn.id for session in sessions for turn in session.turns}
    questions = [
        Question(item["question"], str(item["answer"]), item["category"], frozenset(evidence))
        for item in sample["qa"]
        if item["category"] in CATEGORIES
        and (evidence := known.intersection(_TURN_ID.findall(" ".join(item["evidence"]))))
    ]
    return Conversation(sample["sample_id"], sessions, questions)


def _time(written: str) -> datetime:
    return datetime.strptime(written, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)


def _turn(turn: dict[str, Any]) -> Turn:
    photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
    return Turn(turn["dia_id"], turn["speaker"], turn["text"] + photo)
