"""Picks the sentences of a draft that speak about the user or their memory. No model is asked."""

import re
from collections.abc import Sequence
from itertools import islice

from chat.context.claims import vocabulary as words
from chat.context.claims.confirming import Evidence
from chat.context.claims.terms import USER, read_claim, sentences
from chat.context.words import CITATION, fold

# A sentence with this share of its terms in one piece of memory is taken to speak of it.
ECHO = 0.5
LONGEST_CLAIM = 600
# More than anyone reads.
MOST_CLAIMS = 40

_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
# Advice, offers, courtesies and admissions of ignorance assert nothing about the user.
_ASSERTS_NOTHING = re.compile(
    r"^\W*(?:if|let me|let's|please|feel free|try|make sure|here(?:'s| is| are)"
    r"|hope|i hope|sorry|i'm sorry|i'll|i will)\b"
    r"|\byou(?: can| could| may| might| should| must| need|'ll need| will need"
    r"|'d like|'re welcome| are welcome)\b"
    r"|\b(?:thank|help|assist|meet|tell|give|show) you\b"
    r"|\bi (?:do not|don't|can't|cannot|couldn't|could not) (?:know|have|see|find)\b"
)


def find_claims(draft: str, evidence: Sequence[Evidence]) -> list[str]:
    said = dict.fromkeys(sentences(_CODE.sub("\n", draft)))
    return list(islice((sentence for sentence in said if _is_claim(sentence, evidence)), MOST_CLAIMS))


def _is_claim(sentence: str, evidence: Sequence[Evidence]) -> bool:
    plain = CITATION.sub("", sentence).rstrip("*_ ")
    terms = read_claim(plain[:LONGEST_CLAIM])
    content = [term for term in terms if term.key != USER]
    if not content or plain.endswith(("?", "？", ":")):
        return False
    if evidence and CITATION.search(sentence):
        return True
    if len(content) > 1 and any(piece.overlap(terms) >= ECHO for piece in evidence):
        return True
    folded = fold(plain)
    addressed = set(re.findall(r"[你您]|\w+", folded)) & (words.SECOND_PERSON | words.YOUR)
    return bool(addressed) and not _ASSERTS_NOTHING.search(folded)
