"""Which of the user's statements are worth keeping.

Wording settles some, for or against. The model can only choose among the rest: its words are never stored.
"""

import logging
import re
from collections.abc import Callable, Sequence

from chat.learning.requests import read_request
from chat.learning.statements import Statement, statements
from greppa.providers.replies import Reply
from greppa.providers.spec import ModelSpec
from memory.statements.topics import topic_of
from memory.statements.words import any_of, plain

logger = logging.getLogger(__name__)

Complete = Callable[..., Reply]

MOST_STATEMENTS = 8
# How many go in one request. The starter model loses count in a list, so it is given one at a time.
BATCH = 16
# A yes or no takes one, but a reasoning model spends tokens before it.
REPLY_TOKENS = 1000
STARTER_REPLY_TOKENS = 1

# These would mean nothing without their conversation.
_POINTING = any_of(
    "it this(?!_(?:week|month|year|summer|winter|morning)) that these those there here you above"
)
_THINKING = any_of(
    """think thought guess mean meant suppose see$ agree disagree understand wonder wondering know forgot
    forget remember try tried trying looking_for want wanted need(?!_to) can't_(?:find|get|see|figure) feel
    keep_getting noticed realised realized apologi[sz]e entiendo verstehe comprends quiero necesito"""
)
_MOOD = any_of(
    """tired exhausted sleepy hungry thirsty bored sorry confused curious stuck lost sure unsure glad fine
    good ready back done busy late annoyed frustrated excited worried getting_an? seeing_an? in_a_hurry"""
)
_PASSING = re.compile(
    rf"{_POINTING}|^(?:\w+ )?(?:i|im|we|no|ich|je)?(?:'m|'ve)? ?(?:\w+ |don't ){{0,2}}{_THINKING}"
    rf"|^(?:i'm|im|i am) (?:\w+ ){{0,2}}{_MOOD}|^i just (?:woke|ate|had|saw)|\b(?:right now|at the moment)\b"
)
# The starter model keeps too many statements with these words, so it is not asked about them.
_THE_TASK = any_of(
    """errors? exceptions? bugs? typos? questions? problems? issues? ideas? doubts? answers? mistake code
    script function variable array list string integers? query config logs? files? folder branch commit
    tests? build page screen button click output input version"""
)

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
        topic = topic_of(statement.text)
        if topic.slot or topic.kind == "preference":
            sure.append(statement)
        elif not _PASSING.search(plain(statement.text)):
            doubtful.append(statement)
    return sure[:MOST_STATEMENTS], doubtful[:MOST_STATEMENTS]


def lasting(model: ModelSpec, offered: Sequence[Statement], complete: Complete) -> list[bool]:
    """For each statement, whether the model would keep it."""
    if model.starter:
        return [
            not re.search(_THE_TASK, plain(each.text)) and _ask(model, [each], complete)[0]
            for each in offered
        ]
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
