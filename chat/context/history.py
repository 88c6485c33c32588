"""The turns before a question, on its own branch, as whole exchanges."""

from collections.abc import Sequence
from datetime import datetime
from itertools import groupby

from chat.branches import ancestors
from chat.context.items import Exchange
from chat.context.wording import NO_ANSWER
from chat.context.words import CITATION
from chat.models import Message, Role
from greppa.providers.tokens import TokenCounter

# Anything earlier comes back through recall, as a past turn or an episode.
MOST_MESSAGES = 100


def exchanges_before(question: Message) -> list[Exchange]:
    """Roles alternate, as many chat templates insist, whatever an import or a failure left behind."""
    branch = ancestors(question, limit=MOST_MESSAGES)
    runs = [list(run) for _, run in groupby(branch, lambda message: message.role)]
    runs = runs[1:] if runs and runs[0][0].role != Role.USER else runs
    return [
        Exchange(
            message_id=str(asked[0].id),
            question=_said(asked) or "…",
            answer=_said(answers) or NO_ANSWER,
            at=asked[0].created_at,
            drew_on=tuple(scope for answer in answers for scope in answer.trace.get("drew_on", ())),
        )
        for asked, answers in zip(runs[::2], [*runs[1::2], []], strict=False)
    ]


def horizon(history: Sequence[Exchange], room: int, count: TokenCounter) -> datetime | None:
    """The time before which the conversation must be recalled, as it will not fit. None if it all does."""
    for turn in reversed(history):
        if (room := room - count(turn.question) - count(turn.answer)) < 0:
            later = [other.at for other in history if other.at > turn.at]
            return later[0] if later else turn.at
    return history[0].at if len(history) >= MOST_MESSAGES // 2 - 1 else None


def _said(messages: list[Message]) -> str:
    # An old [1] would now point at another source.
    texts = (CITATION.sub("", message.text) if message.sources else message.text for message in messages)
    return "\n\n".join(text for text in texts if text.strip())
