"""Gives each claim its verdict. Whatever the judge says, `verified` needs code's confirmation."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from chat.context.claims.confirming import Evidence
from chat.context.claims.finding import LONGEST_CLAIM
from chat.context.claims.judge import Judge, NoOpinion
from chat.context.claims.terms import Term, read_claim
from chat.context.items import Item, Json
from chat.context.wording import day

Verdict = Literal["verified", "contradicted", "invented", "unchecked"]

# Each claim is a request, and the answer is not done until the last is back.
MOST_JUDGED = 8
MOST_EVIDENCE = 3


@dataclass(frozen=True)
class Claim:
    text: str
    verdict: Verdict
    # One of our own sentences, never a quotation.
    reason: str
    evidence: list[Item] = field(default_factory=list)

    @property
    def is_wrong(self) -> bool:
        return self.verdict in ("contradicted", "invented")

    def as_json(self) -> Json:
        evidence = [item.reference for item in self.evidence]
        return {"text": self.text, "verdict": self.verdict, "reason": self.reason, "evidence": evidence}


class Checker:
    def __init__(self, judge: Judge, evidence: Sequence[Evidence], now: datetime) -> None:
        self.judge = judge
        self.evidence = evidence
        self.now = now
        # Why the judge gave no opinion. After one failure it is not asked again.
        self.failure = ""

    def check(self, claims: Sequence[str]) -> list[Claim]:
        too_many = f"Only the first {MOST_JUDGED} claims of an answer are checked."
        return [
            self._check(text) if number < MOST_JUDGED else Claim(text, "unchecked", too_many)
            for number, text in enumerate(claims)
        ]

    def _check(self, text: str) -> Claim:
        if len(text) > LONGEST_CLAIM:
            return Claim(text, "unchecked", "The sentence is too long to check.")
        if not self.failure:
            try:
                return self._judged(text)
            except NoOpinion as error:
                self.failure = str(error)
        return Claim(text, "unchecked", self.failure)

    def _judged(self, text: str) -> Claim:
        terms = read_claim(text)
        ranked = sorted(self.evidence, key=lambda piece: (-piece.overlap(terms), piece.item.hearsay))
        restating = [piece for piece in ranked[: 2 * MOST_EVIDENCE] if piece.restates(terms)]
        nearest = sorted(restating, key=lambda piece: piece.item.hearsay)[:1] or ranked[:MOST_EVIDENCE]
        cited = [piece.item for piece in nearest[:1] if piece.overlap(terms)]
        # A judge that failed its trials decides nothing alone, for a claim or against it.
        weak = not self.judge.is_trusted()
        if weak and restating:
            return _confirmed(text, terms, nearest, "Memory says it in nearly the same words")
        if weak and not self._has_new_detail(terms):
            reason = "Memory does not say it in these words, and the judge is too weak."
            return Claim(text, "unchecked", reason, cited)

        opinion = self.judge.opinion(text, [self._quoted(piece, terms) for piece in nearest])
        if restating and opinion != "same":
            return Claim(text, "unchecked", "Memory seems to say this, but the judge disagrees.", cited)
        if opinion == "general":
            return Claim(text, "unchecked", "The judge took it for advice or general knowledge.")
        if opinion == "different" and cited:
            return Claim(text, "contradicted", "The judge found that memory says otherwise.", cited)
        if weak:
            return Claim(text, "invented", "It has a name, number or date that the model was not shown.")
        if opinion == "same":
            return _confirmed(text, terms, nearest, "The judge supports it")
        return Claim(text, "invented", "The judge found nothing for it in what the model was shown.")

    def _has_new_detail(self, terms: list[Term]) -> bool:
        shown = {key for piece in self.evidence for key in piece.keys(terms)}
        # A sentence's first word has a capital whether or not it is a name.
        details = [term for term in terms if term.is_anchor and (term is not terms[0] or term.sort != "name")]
        return any(term.key not in shown for term in details)

    def _quoted(self, piece: Evidence, terms: list[Term]) -> str:
        """With its title and dates only where the claim may need them: they distract a small judge."""
        item = piece.item
        around = piece.surroundings(terms)
        needed = item.due or any(term.sort == "date" or term.key in around for term in terms)
        about = [item.label, day(item.at, self.now.tzinfo) if item.at else ""]
        about.append(f"due {day(item.due, self.now.tzinfo)}" if item.due else "")
        said = f"{item.speaker}: {item.text}" if item.speaker else item.text
        return f"{said} ({', '.join(filter(None, about))})" if needed and any(about) else said


def _confirmed(text: str, terms: list[Term], nearest: list[Evidence], support: str) -> Claim:
    holding = [piece.item for piece in nearest if piece.overlap(terms) and not piece.missing_anchors(terms)]
    if not holding:
        return Claim(text, "unchecked", f"{support}, but no one piece of memory holds its details.")
    if stored := [item for item in holding if not item.hearsay]:
        return Claim(text, "verified", f"{support}, and its names, numbers and dates are there.", stored[:1])
    return Claim(text, "unchecked", "It rests on a conversation, a summary or a preference.", holding[:1])
