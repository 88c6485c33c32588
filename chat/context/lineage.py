"""Which sources an answer repeats, so that it leaves memory when one of them does.

An answer may draw on all that its model was shown, and on the turns before it. An earlier answer passes its
own sources on, sentence by sentence, so a note is still known behind words that were copied from the history
long after it was deleted. The trace keeps the result as references. A doubt counts as a repeat.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypedDict

from chat.context.items import SHOWN, Exchange, Item, Json
from chat.context.prompt import Prompt
from chat.context.words import SENTENCE_END
from chat.markdown.citations import cited_numbers
from chat.models import Message
from memory.recall.hits import FACT, passage_number
from memory.statements.quotes import UNSPACED, fold
from memory.store import repeats
from memory.store.traits import is_foreign
from memory.store.words import STOP_WORDS

# One shared word is a repeat if it is this share of all that either sentence says,
SHARE = 1 / 3
# or if it is a name, a number or a word of this many tokens, and no more than a few sources hold it.
RARE_TOKENS = 3
FEW_SOURCES = 3

_WORD = re.compile(rf"[{UNSPACED}]+|[^\W_{UNSPACED}]+")
_JOINT = re.compile(r"(?:;|,? (?:and|but)) (?=(?:i|my|we|our|he|she)\b)", re.I)
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|es|s|e)$")


class Repeat(TypedDict):
    # None for an earlier turn of the same conversation, whose `source` is its question's id.
    scope_id: str | None
    source: str
    version: repeats.Version
    # The numbers of the answer's sentences that repeat it. None means all.
    sentences: list[int] | None


_Key = tuple[str | None, str, repeats.Version]
# Each term with the word that it was written as.
_Terms = dict[str, str]


@dataclass(frozen=True)
class _Sentence:
    terms: _Terms
    sources: frozenset[_Key]


def repeats_in(answer: str, prompt: Prompt) -> list[Repeat]:
    asked = _terms(prompt.question)
    firsthand = [*map(_shown, prompt.shown.values()), *map(_asked, prompt.turns), *_instructed(prompt)]
    holders = Counter(term for text in firsthand for term in {t for s in text for t in s.terms})
    by_term: dict[str, list[_Sentence]] = {}
    for sentence in (s for text in (*firsthand, *map(_answered, prompt.turns)) for s in text):
        for term in sentence.terms.keys() - asked.keys():
            by_term.setdefault(term, []).append(sentence)

    def is_telling(term: str, word: str) -> bool:
        rare = word[0].isupper() or not word.isalpha() or prompt.count(f" {word}") > RARE_TOKENS
        return rare and holders[term] <= FEW_SOURCES

    found: dict[_Key, list[int]] = {}
    cited, sources = cited_numbers(answer, len(prompt.sources)), prompt.sources
    for number, text in enumerate(SENTENCE_END.split(answer)):
        terms = {term: word for term, word in _terms(text).items() if term not in asked}
        others = {id(other): other for term in terms for other in by_term.get(term, ())}.values()
        keys = {_key(sources[n - 1]) for n in cited & cited_numbers(text, len(sources))}
        keys.update(*(other.sources for other in others if _echoes(terms, other, asked, is_telling)))
        for key in keys:
            found.setdefault(key, []).append(number)
    # Words cannot be compared across languages, so an answer in another is taken to repeat its documents.
    translated = [
        _key(item) for item in sources if item.kind != "past" and is_foreign(item.text) != is_foreign(answer)
    ]
    # Nor can they be compared with a picture, a computed figure, or a document known only from notes.
    unworded = [
        _reference_key(d.reference, None)
        for d in prompt.decisions
        if d.outcome in ("seen", "summarised", "computed")
    ]
    listed = {**found, **dict.fromkeys([*translated, *unworded])}
    return [_repeat(key, sentences) for key, sentences in sorted(listed.items(), key=str)]


def repeats_of(answer: Message) -> list[Repeat]:
    """An answer from before this was recorded, or one that was cut off, may repeat all that it was shown."""
    recorded = answer.passed_on["repeats"]
    return _all_shown(answer) if recorded is None else list(recorded)


def _all_shown(answer: Message) -> list[Repeat]:
    calls = answer.trace.get("tools", ())
    items = [*answer.trace.get("items", ()), *(item for call in calls for item in call["items"])]
    shown = [item["reference"] for item in items if item["outcome"] in SHOWN]
    keys = {_reference_key(reference, None) for reference in (*shown, *answer.sources)}
    # An answer in its history may have brought more, of which only the scope is known.
    unknown = set(answer.trace.get("drew_on", ())) - {scope_id for scope_id, _, _ in keys}
    return [_repeat(key, None) for key in (*keys, *((scope_id, scope_id, None) for scope_id in unknown))]


def sharing_a_word(text: str, messages: Iterable[Message]) -> list[Message]:
    terms = _terms(text).keys()
    return [message for message in messages if not terms.isdisjoint(_terms(message.text))]


def holds_details_of(text: str, statement: str) -> bool:
    """Whether the text has every name and number of the statement, or all its words if it has none."""
    terms = _terms(statement)
    details = {
        term for term, word in terms.items() if word[0].isupper() or not word.isalpha()
    } or terms.keys()
    return bool(details) and details <= _terms(text).keys()


def _echoes(terms: _Terms, other: _Sentence, asked: _Terms, is_telling: Callable[[str, str], bool]) -> bool:
    shared = terms.keys() & other.terms.keys()
    if len(shared) > 1 or SHARE * min(len(terms), len(other.terms.keys() - asked.keys())) <= 1:
        return True
    return any(is_telling(term, word) for term in shared for word in (terms[term], other.terms[term]))


def _statements(text: str) -> list[str]:
    """Its sentences, and also what they join with "and" or "but", since each may be repeated alone."""
    sentences = SENTENCE_END.split(text)
    return [*sentences, *(part for each in sentences if _JOINT.search(each) for part in _JOINT.split(each))]


def _shown(item: Item) -> list[_Sentence]:
    sources = frozenset([_key(item)])
    title = [item.hit["title"]] if item.hit and item.hit.get("title", "") in item.label else []
    return [_Sentence(_terms(text), sources) for text in (*title, *_statements(item.text))]


def _instructed(prompt: Prompt) -> Iterator[list[_Sentence]]:
    """A team's instructions are its text too, which an answer must not carry into a personal scope."""
    for each in (placed.instruction for placed in prompt.instructions if placed.shown):
        if each.shared:
            sources = frozenset([(each.scope_id, "instructions", None)])
            yield [_Sentence(_terms(text), sources) for text in _statements(each.text)]


def _asked(turn: Exchange) -> list[_Sentence]:
    sources = frozenset([(None, turn.message_id, None)])
    return [_Sentence(_terms(text), sources) for text in _statements(turn.question)]


def _answered(turn: Exchange) -> Iterator[_Sentence]:
    for answer in turn.answers:
        # Late in a long chat it has hundreds of sources, most of which stand behind the same sentences.
        behind: dict[tuple[int, ...] | None, set[_Key]] = defaultdict(set)
        behind[None].add((None, turn.message_id, None))
        for each in repeats_of(answer):
            numbers = None if each["sentences"] is None else tuple(each["sentences"])
            behind[numbers].add((each["scope_id"], each["source"], each["version"]))
        for number, text in enumerate(SENTENCE_END.split(answer.text)):
            sources = (keys for numbers, keys in behind.items() if numbers is None or number in numbers)
            yield _Sentence(_terms(text), frozenset().union(*sources))
        if turn.report_length:
            yield from _called(answer, turn)


def _called(answer: Message, turn: Exchange) -> Iterator[_Sentence]:
    """A call's arguments may hold anything that its model was shown, and its result may echo them."""
    keys = [(each["scope_id"], each["source"], each["version"]) for each in _all_shown(answer)]
    sources = frozenset([(None, turn.message_id, None), *keys])
    for call in answer.trace.get("outside_calls", ()):
        for text in (call["arguments"].replace("\\n", "\n"), call["result"]):
            yield from (_Sentence(_terms(each), sources) for each in _statements(text[: turn.report_length]))


def _key(item: Item) -> _Key:
    scope_id, source, version = _reference_key(item.reference, item.text)
    is_answer = item.reference.get("kind") == "exchange" and item.speaker
    return scope_id, repeats.answer_of(source) if is_answer else source, version


def _reference_key(reference: Json, text: str | None) -> _Key:
    if "message_id" in reference:
        return None, reference["message_id"], None
    if reference.get("kind") == FACT:
        return reference["scope_id"], reference["id"], "" if text is None else repeats.version_of(text)
    return reference["scope_id"], reference["document_id"], passage_number(reference["id"])


def _repeat(key: _Key, sentences: list[int] | None) -> Repeat:
    return {"scope_id": key[0], "source": key[1], "version": key[2], "sentences": sentences}


def _terms(sentence: str) -> _Terms:
    """Its content words without their endings, and each pair of characters of an unspaced script."""
    terms: _Terms = {}
    for place, word in enumerate(_WORD.findall(re.sub(r"\[\d+\]|['’]\w{1,2}\b", "", sentence))):
        if (folded := fold(word)) in STOP_WORDS:
            continue
        if re.match(f"[{UNSPACED}]", word):
            terms |= {word[at : at + 2]: word[at : at + 2] for at in range(max(len(word) - 1, 1))}
        else:
            # The first word has a capital whether or not it is a name.
            terms[_ENDING.sub("", folded) if word.isascii() else folded[:6]] = word if place else word.lower()
    return terms
