"""The turns before a question, on its own branch, as whole exchanges."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby

from chat.branches import ancestors
from chat.context.earlier_calls import with_report
from chat.context.items import Exchange
from chat.context.wording import NO_ANSWER
from chat.markdown.citations import without_citations
from chat.models import Message, Role
from greppa.providers.tokens import TokenCounter


def exchanges_before(question: Message, most_messages: int) -> list[Exchange]:
    """Oldest first."""
    return list(_newest_first(_branch(question, most_messages)))[::-1]


def exchanges_within(
    question: Message, most_messages: int, window: int, count: TokenCounter
) -> list[Exchange]:
    """The same, but only as far back as the first that the window cannot hold."""
    found = []
    for turn in _newest_first(_branch(question, most_messages)):
        found.append(turn)
        if (window := window - count(turn.question) - count(turn.answer)) < 0:
            break
    return found[::-1]


def _branch(question: Message, most_messages: int) -> list[Message]:
    branch = ancestors(question, limit=most_messages)
    # Where an answer's repeats were never recorded, as in an import, they follow from its whole trace.
    unrecorded = {m.id: m for m in branch if m.role == Role.ASSISTANT and m.passed_on["repeats"] is None}
    for id_, trace in Message.objects.filter(id__in=unrecorded).values_list("id", "trace"):
        unrecorded[id_].trace = trace
    return branch


def _newest_first(branch: list[Message]) -> Iterator[Exchange]:
    """Roles alternate, as many chat templates insist, whatever an import or a failure left behind."""
    runs = [list(run) for _, run in groupby(branch, lambda message: message.role)]
    runs = runs[1:] if runs and runs[0][0].role != Role.USER else runs
    for asked, answers in reversed(list(zip(runs[::2], [*runs[1::2], []], strict=False))):
        yield Exchange(
            message_id=str(asked[0].id),
            question=_said(asked) or "…",
            answer=_said(answers) or NO_ANSWER,
            at=asked[0].created_at,
            drew_on=tuple(scope for answer in answers for scope in answer.passed_on["drew_on"] or ()),
            answers=tuple(answers),
        )


def horizon(
    history: Sequence[Exchange], room: int, count: TokenCounter, most_messages: int
) -> datetime | None:
    """The time before which the conversation must be recalled, as it will not fit. None if it all does."""
    for turn in reversed(history):
        room -= count(turn.question) + count(turn.answer) + count(with_report(turn, room, count).report)
        if room < 0:
            later = [other.at for other in history if other.at > turn.at]
            return later[0] if later else turn.at
    return history[0].at if len(history) >= most_messages // 2 - 1 else None


def _said(messages: list[Message]) -> str:
    # An old [1] would now point at another source.
    texts = (without_citations(message.text, len(message.sources)) for message in messages)
    return "\n\n".join(text for text in texts if text.strip())
