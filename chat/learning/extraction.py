"""Which of the user's statements are worth keeping.

Wording settles some, for or against. The model can only choose among the rest: its words are never stored.
"""

import logging
import re
from collections.abc import Callable, Sequence

from chat.learning.requests import read_request
from chat.learning.statements import Statement, statements
from chat.learning.worth import likely_passing, surely_lasting, surely_passing
from greppa.providers.replies import Reply
from greppa.providers.spec import ModelSpec

logger = logging.getLogger(__name__)

Complete = Callable[..., Reply]

MOST_STATEMENTS = 8
# How many go in one request. The starter model loses count in a list, so it is given one at a time.
BATCH = 16
# A yes or no takes one, but a reasoning model spends tokens before it.
REPLY_TOKENS = 1000
STARTER_REPLY_TOKENS = 1

_INSTRUCTION = (
    "Is the sentence a personal fact that will still matter next month, or a personal plan? "
    "Answer yes or no, on one line for each sentence."
)
_EXAMPLES = {
    "I keep chickens": "yes",
    "I'm getting an import error": "no",
    "I have high blood pressure": "yes",
    "I need a shorter version": "no",
    "I'm sleepy": "no",
    "I bought a piano last week": "yes",
    "I reran the tests": "no",
    "My laptop just crashed": "no",
    "I'm a twin": "yes",
    "I have a doubt about this": "no",
    "I see the optician on Friday": "yes",
    "I love jazz": "yes",
    "I'm lost": "no",
}


def candidates(message: str) -> tuple[list[Statement], list[Statement]]:
    """Those that are facts by their wording, and those for the model. A request was dealt with as it came."""
    sure, doubtful = [], []
    for statement in [] if read_request(message) else statements(message):
        if surely_lasting(statement.text):
            sure.append(statement)
        elif not surely_passing(statement.text):
            doubtful.append(statement)
    return sure[:MOST_STATEMENTS], doubtful[:MOST_STATEMENTS]


def lasting(model: ModelSpec, offered: Sequence[Statement], complete: Complete) -> list[bool]:
    """For each statement, whether the model would keep it."""
    if model.starter:
        return [not likely_passing(each.text) and _ask(model, [each], complete)[0] for each in offered]
    batches = (offered[start : start + BATCH] for start in range(0, len(offered), BATCH))
    return [kept for batch in batches for kept in _ask(model, batch, complete)]


def _ask(model: ModelSpec, batch: Sequence[Statement], complete: Complete) -> list[bool]:
    """An unreadable reply keeps nothing. It is not asked for again, since it would be the same."""
    messages = [{"role": "system", "content": _INSTRUCTION}]
    for text, label in _EXAMPLES.items():
        messages += [{"role": "user", "content": text}, {"role": "assistant", "content": label}]
    messages.append({"role": "user", "content": "\n".join(statement.text for statement in batch)})
    room = STARTER_REPLY_TOKENS if model.starter else min(REPLY_TOKENS, model.context // 4)
    lines = [
        line for line in complete(model, messages, max_tokens=room).text.lower().splitlines() if line.strip()
    ]
    labels = [re.fullmatch(r'(?:.*["\d:])?\W*(yes|no)\W*', line[-400:]) for line in lines]
    if len(labels) != len(batch) or not all(labels):
        logger.warning("The model's choice of facts could not be read, so none was kept")
        return [False] * len(batch)
    return [bool(label and label[1] == "yes") for label in labels]
