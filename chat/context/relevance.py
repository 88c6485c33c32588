"""What is searched for, and how near a result must be to count."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

from chat.context.items import Exchange
from chat.context.triage import Triage, classify, content_words
from chat.context.words import word_set
from greppa.providers.embeddings import DEFAULT_MODEL
from greppa.providers.search_models import embedding_model
from memory.statements.quotes import fold
from memory.store import FactHit, Hit
from memory.work.embedding import embed_promptly

# The cosine that the default embedder gives related texts at least. It gives unrelated ones about 0.
FLOOR = 0.25
# Beside a good match, a result must also be this share as near.
SHARE_OF_BEST = 0.6
# Or a result holds this share of the query's content words. Less will do where that is all there is to go by.
COVERAGE = 0.5
KEYWORD_ONLY_COVERAGE = 0.3
# One word of two may be chance ("How do vaccines work?"). The default embedder puts those below this.
CHANCE = 0.15
# Outside English, a passage needs this `Hit.strength`, which one word of three falls short of.
STRENGTH = 0.35
QUERY_CHARACTERS = 2000
# Of each earlier question and of the last answer, in a follow-up's query.
CONTEXT_CHARACTERS = 300
CONTEXT_QUESTIONS = 3

# Other embedders put unrelated texts as high as 0.8. These show where.
_UNRELATED = (
    "When does the museum open?",
    "The compiler rejected the patch.",
    "My aunt grows roses.",
    "Interest rates rose in the third quarter.",
)
# With these a question speaks of its asker, or asks for advice, so more of their past talk may bear on it.
_PERSONAL = word_set("""
    i me my mine we our us recommend suggest ideas yo mi mis nuestro nuestra je j moi mon ma mes nous notre
    ich mir mich mein meine meinem meinen meiner wir unser eu meu minha meus minhas io mio mia miei ik mijn
    ben bana benim я мне меня мой моя мои мы наш أنا لي मैं मुझे मेरा मेरी मेरे 我 私 僕 내 제
""")
_baselines = {DEFAULT_MODEL: 0.0}


@dataclass(frozen=True)
class Floor:
    # The embedder's cosine for unrelated texts, and that of the query's best match.
    baseline: float
    best: float
    strongest: float
    model: str

    @classmethod
    def among(cls, hits: Sequence[Hit | FactHit], baseline: float, model: str) -> Self:
        best = max((hit.similarity or 0 for hit in hits), default=0)
        strongest = max((hit.strength or 0 for hit in hits if isinstance(hit, Hit)), default=0)
        return cls(baseline, best, strongest, model)

    def admits(self, found: Hit | FactHit) -> bool:
        near = found.similarity is not None and found.similarity > self.baseline + self._rise
        return near or self._has_the_words(found)

    @property
    def _rise(self) -> float:
        return max(FLOOR * (1 - self.baseline), SHARE_OF_BEST * (self.best - self.baseline))

    def _has_the_words(self, found: Hit | FactHit) -> bool:
        if isinstance(found, Hit) and found.strength is not None:
            return found.strength >= max(STRENGTH, SHARE_OF_BEST * self.strongest)
        if found.similarity is None:
            return found.coverage >= KEYWORD_ONLY_COVERAGE
        chance = found.similarity < CHANCE and self.model == DEFAULT_MODEL
        return found.coverage > COVERAGE or (found.coverage == COVERAGE and not chance)


def queries(question: str, triage: Triage, history: Sequence[Exchange]) -> list[str]:
    """The question, and for a follow-up also the question among the turns that it leans on."""
    # In a long paste, the question is at one end.
    half = QUERY_CHARACTERS // 2
    alone = question if len(question) <= QUERY_CHARACTERS else f"{question[:half]}\n{question[-half:]}"
    if not triage.follow_up or not history:
        return [alone]
    earlier: list[str] = []
    for turn in reversed(history[-CONTEXT_QUESTIONS:]):
        class_ = classify(turn.question, "")
        if not class_.trivial:
            earlier = [turn.question[:CONTEXT_CHARACTERS], *(earlier or [turn.answer[:CONTEXT_CHARACTERS]])]
            if not class_.follow_up:
                break
    in_context = "\n".join([alone, *(earlier or [history[-1].answer[:CONTEXT_CHARACTERS]])])
    return [in_context, alone] if content_words(question) else [in_context]


def is_personal(question: str) -> bool:
    words = re.findall(
        r"[\u4e00-\u9fff]|[\u0900-\u0963]+|[^\W\u4e00-\u9fff]+", fold(question[:QUERY_CHARACTERS])
    )
    return not _PERSONAL.isdisjoint(words)


def baseline(name: str) -> float:
    """For the installation's embedder, which is asked once in a process if it is not the default."""
    if name in _baselines:
        return _baselines[name]
    if (vectors := embed_promptly(model := embedding_model(), _UNRELATED)) is not None:
        cosines = [float(a @ b) for a, b in combinations(vectors, 2)]
        _baselines[model.name] = max(0, sum(cosines) / len(cosines))
    return _baselines.get(name, 0)
