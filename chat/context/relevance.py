"""What is searched for, and how near a result must be to count."""

from collections.abc import Sequence
from itertools import combinations

from django.conf import settings

from chat.context.items import Exchange
from chat.context.triage import Triage, classify, content_words
from greppa.providers.embeddings import DEFAULT_MODEL
from memory.embedding import embed_promptly

# The cosine that the default embedder gives related texts at least. It gives unrelated ones about 0.
FLOOR = 0.25
# Or a result holds this share of the query's content words, which needs no embedder.
COVERAGE = 0.5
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
_baselines = {DEFAULT_MODEL: 0.0}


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


def similarity_floor() -> float:
    """For the installation's embedder, which is asked once in a process if it is not the default."""
    model = settings.GREPPA_EMBED_MODEL
    if model not in _baselines and (vectors := embed_promptly(_UNRELATED)) is not None:
        cosines = [float(a @ b) for a, b in combinations(vectors, 2)]
        _baselines[model] = max(0, sum(cosines) / len(cosines))
    baseline = _baselines.get(model, 0)
    return baseline + FLOOR * (1 - baseline)
