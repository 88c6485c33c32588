"""A sentence as a list of terms, in which two ways of writing one number, time or date are the same."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from chat.context.claims import vocabulary as words
from chat.context.words import CITATION, UNSPACED, unaccented

Sort = Literal["person", "owner", "number", "date", "name", "word", "negation", "hedge"]
USER = "@user"

_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\bDr\.)(?<!\bMr\.)(?<!\bMs\.)(?<!\bSt\.)(?<!Mrs\.)(?<!\b\w\.\w\.)\s+(?!\[\d)"
    r"|(?<=[.!?] \[\d\])\s+|(?<=[.!?]\[\d\])\s+|(?<=[。！？])|\n"
)
_ATTRIBUTION = re.compile(
    r"\b(?:(?:according to|based on|from) (?:your|the|my) (?:saved )?"
    r"(?:notes?|memory|records?|documents?|files?)"
    r"|(?:your|the) (?:notes?|memory|records?) (?:says?|mentions?|shows?|states?)"
    r"|(?:as )?you(?:'ve| have)? (?:mentioned|said|noted|wrote|told me)|i (?:remember|recall))\b(?: that)?",
    re.IGNORECASE,
)
_TOKEN = re.compile(
    rf"[{UNSPACED}]|(?<![\w-])-\d[\d.]*\b|[^\W_{UNSPACED}]+(?:(?:[.@_/-]|(?<=\d)[,:](?=\d))[^\W_{UNSPACED}]+)*[+#]*"
    r"|[,;:(){}|€$£%、]"
)
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"\bcan(?:'t|not)\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"n't\b", " not"),
        (r"'ll\b", " will"),
        (r"'d\b", " would"),
        (r"\bused to\b", "formerly"),
        (r"\bworks? as\b", "is"),
        (r"\b(\d+)(?:st|nd|rd|th)\b", r"\1"),
        (r"\b(\d+)k\b", r"\g<1>000"),
        (r"\b(\d+)(mg|kg|g|km|cm|mm|ml|gb|mb)\b", r"\1 \2"),
        (r"([€$£]) ?(\d(?:[\d.,]*\d)?)", r"\2 \1"),
    ]
]
_CLOCK = re.compile(r"\b(\d{1,2})(?:[:.](\d\d))? ?([ap])\.?m\b", re.IGNORECASE)
_ISO_DATE = re.compile(r"\b(\d{4})-(0[1-9]|1[0-2])-(\d\d)\b")
_MONTH_FIRST = re.compile(
    rf"\b({'|'.join(words.DATES)}) (\d{{1,2}})\b(?![:.]\d)(?:,(?= \d{{4}}))?", re.IGNORECASE
)


@dataclass(frozen=True)
class Term:
    key: str
    sort: Sort
    # Which part of the sentence it is in, and the preposition before it.
    clause: int
    after: str = ""
    past: bool = False

    @property
    def is_anchor(self) -> bool:
        return self.sort in ("name", "number", "date")


def sentences(text: str) -> list[str]:
    found = (re.sub(r"^\s*(?:[-*•>#]+|\d+[.)])\s+", "", part).strip() for part in _SENTENCE_END.split(text))
    return [sentence for sentence in found if re.search(r"[^\W\d]", sentence)]


def read_claim(sentence: str) -> list[Term]:
    text = _ATTRIBUTION.sub("", CITATION.sub("", sentence))
    return _read(text, words.SECOND_PERSON, words.YOUR, USER)


def read_evidence(sentence: str, speaker: str = "") -> list[Term]:
    """The first person is the speaker, or the user where there is none."""
    return _read(sentence, words.FIRST_PERSON, words.OWN, _stem(unaccented(speaker).casefold()) or USER)


def _read(text: str, persons: frozenset[str], owners: frozenset[str], who: str) -> list[Term]:
    terms: list[Term] = []
    clause, after, past = 0, "", False
    for token in _TOKEN.findall(_standard(text)):
        word = token.casefold()
        if word in words.JOINTS or word in ",;(){}|、":
            if after and terms:
                terms.append(Term(after, "word", clause))
            clause, after, past = clause + 1, "", False
        elif word in words.PREPOSITIONS:
            after = after if after in words.DIRECTIONS else word
        elif word in words.PAST:
            past = True
        elif word in persons or word in owners:
            terms.append(Term(who, "person" if word in persons else "owner", clause, after))
        elif word != ":" and word not in words.GRAMMAR and (word not in words.LIGHT or _is_old(word, terms)):
            key, sort = _classify(token)
            terms.append(Term(key, sort, clause, after, past or (sort == "word" and word.endswith("ed"))))
            after = ""
    if after and terms:
        # "Turn it on" ends in a word that counts.
        terms.append(Term(after, "word", clause))
    return [
        replace(term, sort="name") if term.key != USER and term.sort == "person" else term for term in terms
    ]


def _is_old(word: str, before: list[Term]) -> bool:
    """It matters in "my old number", and not in "9 years old"."""
    return word == "old" and not (before and before[-1].key == "year")


def _classify(token: str) -> tuple[str, Sort]:
    word = token.casefold()
    if word in words.NEGATIONS:
        return "not", "negation"
    if word in words.HEDGES or token == "may":
        return word, "hedge"
    if word in words.DATES or word in words.RELATIVE_DAYS:
        return words.DATES.get(word, word), "date"
    if word in words.NUMBERS or re.search(r"\d", word):
        return _number(words.NUMBERS.get(word, word)), "number"
    if word in words.SYNONYMS or _singular(word) in words.SYNONYMS:
        return _stem(words.SYNONYMS.get(word) or words.SYNONYMS[_singular(word)]), "word"
    return _stem(word), "name" if token[0].isupper() or "@" in token else "word"


def _standard(text: str) -> str:
    text = unaccented(text).replace("−", "-")
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = _CLOCK.sub(lambda t: f"{int(t[1]) % 12 + 12 * (t[3] in 'pP')}:{t[2] or '00'}", text)
    text = _MONTH_FIRST.sub(lambda d: f"{d[2]} {d[1]}" if d[1].lower()[:3] in _MONTHS else d[0], text)
    return _ISO_DATE.sub(lambda d: f"{int(d[3])} {words.MONTHS[int(d[2]) - 1].title()} {d[1]}", text)


_MONTHS = {month[:3] for month in words.MONTHS}


def _number(word: str) -> str:
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", word):
        word = word.replace(",", "")
    if re.fullmatch(r"\d+[.,]\d0", word):
        return f"{Decimal(word.replace(',', '.')).normalize():f}"
    return re.sub(r"^0(?=\d:\d\d$)", "", re.sub(r"^(\d+),(\d\d?)$", r"\1.\2", word))


def _singular(word: str) -> str:
    return re.sub(r"(?<=[a-z]{2}[^s])s$", "", word)


def _stem(word: str) -> str:
    stem = re.sub(r"(?<=[a-z]{3})(?:ing|ed)$", "", _singular(word))
    return re.sub(r"(?<=[a-z]{2})([b-df-hj-np-tv-z])\1$", r"\1", re.sub(r"(?<=[a-z]{3})e$", "", stem))
