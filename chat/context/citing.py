"""Citations for a model that cannot write them: code finds the sources that its sentences repeat."""

from chat.context.claims.confirming import Evidence
from chat.context.claims.terms import USER, read_claim, sentences
from chat.context.prompt import Prompt
from chat.context.words import CITATION

# A sentence repeats a source that holds this share of its terms, or of those that it adds to the question's,
# or a name, number or date that it adds.
SHARED = 0.4


def citations_for(answer: str, prompt: Prompt) -> str:
    """What to append to the answer, which may be nothing."""
    if not prompt.sources or CITATION.search(answer):
        return ""
    evidence = [Evidence(item, prompt.now) for item in prompt.sources]
    asked = {term.key for term in read_claim(prompt.question)} | {USER}
    numbers = set()
    for terms in map(read_claim, sentences(answer)):
        news = [term for term in terms if term.key not in asked]
        details = {term.key for term in news if term.is_anchor}
        overlaps = [
            max(piece.overlap(terms), piece.overlap(news)) + SHARED * bool(details & piece.stated)
            for piece in evidence
        ]
        if max(overlaps) >= SHARED:
            numbers.add(overlaps.index(max(overlaps)) + 1)
    return " " + "".join(f"[{number}]" for number in sorted(numbers)) if numbers else ""
