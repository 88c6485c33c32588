"""A pure function from candidates and a budget to a prompt, with a decision for every candidate.

The question is never cut. Room then goes to identity, attachments, preferences, the last exchange, pinned
facts, the agenda, facts, passages, recent turns, episodes and earlier turns, in that order.
"""

from collections.abc import Sequence
from datetime import datetime

from chat.context import wording
from chat.context.items import Exchange, Item, Json
from chat.context.packing import Packer, StarterPacker
from chat.context.prompt import Prompt
from greppa.base.errors import TooLarge
from greppa.providers.tokens import TokenCounter

# A quarter of the window is kept for the answer, within these bounds. A long question may leave the least.
MOST_FOR_ANSWER = 4096
LEAST_FOR_ANSWER = 128
# A fifth of the room, up to this, is kept for tool results and a revision's instructions.
MOST_FOR_LATER = 2000
# Tools are not offered where their descriptions would take more than this share of the room.
TOOL_SHARE = 0.5
RECENT_EXCHANGES = 6


def assemble(
    *,
    question: str,
    history: Sequence[Exchange],
    items: Sequence[Item],
    now: datetime,
    window: int,
    count: TokenCounter,
    tools: Sequence[Json] = (),
    revisable: bool = False,
    for_starter: bool = False,
) -> Prompt:
    """`items` come best first within each kind, and `history` oldest first."""
    limit = window - max(LEAST_FOR_ANSWER, min(window // 4, MOST_FOR_ANSWER))
    prompt = Prompt(count, window, limit, now, question, [], wording.opening(now, clock=not for_starter))
    _make_room_for_question(prompt)
    bare, room = prompt.system, prompt.spare
    if tools:
        prompt.tools, prompt.system = list(tools), f"{bare} {wording.TOOL_RULES}"
        if prompt.spare < room * (1 - TOOL_SHARE):
            prompt.tools, prompt.system = [], bare
    later = min(prompt.spare // 5, MOST_FOR_LATER) if prompt.tools or revisable else 0

    packer = (StarterPacker if for_starter else Packer)(prompt, items, prompt.spare - later)
    packer.take("identity", "attachment", "preference")
    turns = packer.take_last(history[-1]) if history else []
    packer.take("pinned", "agenda", "fact", "passage")
    turns = packer.take_turns(history[-RECENT_EXCHANGES:-1], turns)
    packer.take("episode")
    prompt.turns = packer.take_turns(history[:-RECENT_EXCHANGES], turns)
    packer.write()
    return prompt


def _make_room_for_question(prompt: Prompt) -> None:
    needed, most = prompt.tokens, prompt.window - LEAST_FOR_ANSWER
    if needed > most:
        raise TooLarge(
            f"The message is too long for this model: it needs about {needed:,} tokens, and there is room "
            f"for {max(most, 0):,}. Shorten it, attach it as a file, or choose a model with a larger window.",
            code="context_exceeded",
        )
    # What a long question leaves is split between the answer and everything else.
    prompt.limit = max(prompt.limit, (needed + most) // 2)
