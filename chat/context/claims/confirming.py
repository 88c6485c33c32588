"""What code can establish about a claim and one piece of evidence, whatever a judge says.

`missing_anchors` holds for every verified claim. `restates` is the stricter test for an untrusted judge.
"""

from datetime import datetime
from itertools import combinations, groupby

from chat.context.claims import vocabulary as words
from chat.context.claims.terms import USER, Term, read_evidence, sentences
from chat.context.items import Item
from chat.context.wording import day


class Evidence:
    def __init__(self, item: Item, now: datetime) -> None:
        self.item = item
        self.sentences = [(text, read_evidence(text, item.speaker)) for text in sentences(item.text)]
        terms = [term for _, sentence in self.sentences for term in sentence]
        about = f"{item.label}, {item.speaker}"
        if item.due:
            about += f", due {item.due.astimezone(now.tzinfo):%A} {day(item.due, now.tzinfo)}"
        # Its title, speaker and due date hold for every sentence.
        self._about = read_evidence(about)
        # A text that names no date of its own may be about the day when it was written.
        dated = item.due or any(term.sort == "date" for term in terms)
        self._written = read_evidence(day(item.at, now.tzinfo)) if item.at and not dated else []
        self.stated = {term.key for term in terms}
        if item.at and day(item.at, now.tzinfo) != day(now, now.tzinfo):
            self.stated -= words.RELATIVE_DAYS

    def surroundings(self, claim: list[Term], *, written: bool = True) -> set[str]:
        """The keys that hold beside its text. A page's or a day's number holds only with its neighbour."""
        terms, claimed = [*self._about, *(self._written if written else ())], {term.key for term in claim}
        in_year = {term.key for term in claim if term.after == "in" and len(term.key) == 4}
        return {
            term.key
            for place, term in enumerate(terms)
            if term.sort != "number"
            or term.key in in_year
            or any(
                other is not term and other.clause == term.clause and other.key in claimed
                for other in terms[max(place - 1, 0) : place + 2]
            )
        }

    def keys(self, claim: list[Term]) -> set[str]:
        return self.stated | self.surroundings(claim)

    def overlap(self, claim: list[Term]) -> float:
        """The share of the claim's terms that it holds."""
        keys = {term.key for term in claim} - {USER}
        return len(keys & self.keys(claim)) / len(keys) if keys else 0

    def missing_anchors(self, claim: list[Term]) -> list[Term]:
        """The claim's names, numbers and dates that it lacks."""
        keys = self.keys(claim)
        return [term for term in claim if term.is_anchor and term.key not in keys]

    def restates(self, claim: list[Term]) -> bool:
        """Whether it says the same, in nearly the same words."""
        clauses = [list(clause) for _, clause in groupby(claim, lambda term: term.clause)]
        if self.missing_anchors(claim):
            return False
        # Parts may be found apart only where each has a subject of its own.
        apart = len(clauses) > 1 and all(clause[0].key == USER and len(clause) > 1 for clause in clauses)
        return self._states(claim) or (apart and all(map(self._states, clauses)))

    def _states(self, claim: list[Term]) -> bool:
        around = self.surroundings(claim, written=any(term.past for term in claim))
        for text, sentence in self.sentences:
            keys = {term.key for term in sentence}
            wanted = [t for t in claim if t.sort != "owner" and (t.key in keys or t.key not in around)]
            if not text.endswith(("?", "？")) and _same_owner(claim, sentence) and _aligned(wanted, sentence):
                return True
        return False


def _same_owner(claim: list[Term], sentence: list[Term]) -> bool:
    """Another speaker's "my" is not the user's."""
    theirs = any(term.sort == "owner" and term.key != USER for term in sentence)
    return not (theirs and any(term.key == USER for term in claim))


def _aligned(claim: list[Term], sentence: list[Term]) -> bool:
    if all(term.key == USER for term in claim):
        return False
    # From each clause on, since the same word may stand in several.
    starts = [i for i, term in enumerate(sentence) if i == 0 or term.clause != sentence[i - 1].clause]
    return any((pairs := _pair(claim, sentence, start)) and _faithful(pairs, sentence) for start in starts)


def _pair(claim: list[Term], sentence: list[Term], start: int) -> dict[int, Term]:
    """The claim's terms, in its order, by their places in the sentence. Empty if one has no place."""
    pairs: dict[int, Term] = {}
    for term in claim:
        places = (i for i in range(start, len(sentence)) if sentence[i].key == term.key and i not in pairs)
        if (place := next(places, None)) is not None:
            pairs[place] = term
        elif term.key != USER:
            return {}
    return pairs


def _faithful(pairs: dict[int, Term], sentence: list[Term]) -> bool:
    first, last = sentence[min(pairs)].clause, sentence[max(pairs)].clause
    for place, term in enumerate(sentence):
        if place in pairs or term.key == USER:
            continue
        inside = first <= term.clause <= last
        if term.key in words.CONDITIONS or (inside and term.sort in ("negation", "hedge")):
            return False
        # A claim may stop early, but what it skips on the way may be whom or what the sentence is about.
        if inside and place < max(pairs) and not _is_apposition(place, pairs, sentence):
            return False
    for place, term in pairs.items():
        found = sentence[place]
        if term.after != found.after and {term.after, found.after} & words.DIRECTIONS:
            return False
        if found.past and not any(claimed.past for claimed in pairs.values()):
            return False
    return not any(_swapped(a, b, pairs, sentence) for a, b in combinations(pairs, 2))


def _is_apposition(place: int, pairs: dict[int, Term], sentence: list[Term]) -> bool:
    """Either half of "my cat Biscuit" may stand for both."""
    for owner in (place - 1, place - 2):
        if owner >= 0 and [term.sort for term in sentence[owner : owner + 3]] == ["owner", "word", "name"]:
            return not sentence[owner + 2].after and (owner + 1 in pairs or owner + 2 in pairs)
    return False


def _swapped(a: int, b: int, pairs: dict[int, Term], sentence: list[Term]) -> bool:
    """Two terms may change places only if a preposition keeps the role of one of them."""
    if a < b:
        return False
    return not any(_role(place, pairs, sentence) for place in (a, b))


def _role(place: int, pairs: dict[int, Term], sentence: list[Term]) -> bool:
    """Whether the term's phrase begins with the same preposition in both."""
    while place > 0 and not sentence[place].after and sentence[place].is_anchor and place - 1 in pairs:
        place -= 1
    return bool(sentence[place].after) and sentence[place].after == pairs[place].after
