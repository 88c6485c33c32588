"""Reads "Remember that…" and "Remind me to…" from a message, by rules alone."""

import re
from dataclasses import dataclass

from chat.learning.own_words import LONGEST_TYPED, Sentence, own_sentences
from chat.learning.statements import ASKING, Statement, clauses
from memory.statements.topics import topic_of
from memory.statements.words import any_of

_HINT = re.compile(
    "remember|remind|forget|agenda|to-?do|to do|note|recuerda|lembr|souviens|retiens|merk|ricorda|onthoud"
    "|запомни|记住",
    re.I,
)
_COURTESY = any_of(
    "hi hey hello greppa ok okay oh and also so now just btw thanks please pls por_favor bitte one_more_thing"
)
_LEAD = rf"(?:{_COURTESY}[,:!]? )*(?P<polite>(?:can|could|will|would) you (?:please |also )*)?"
_LEAD += r"(?:i(?: want| need|'d like| would like) you to |always )?"
# "Remember that time when…" is a question, whatever it ends with.
_NOSTALGIA = any_of("time_(?:when|we|i|you) (?:day|night)_(?:when|we) thing")
_FACT = re.compile(
    rf"{_LEAD}(?:(?:remember|(?:don't|do not|never) forget|make a note)(?: for (?:later|next time|me))?"
    rf"(?:,? that[,:]? (?!{_NOSTALGIA})|(?: this| these| the following)?(?: \w+)? ?(?::|[-–—] )\s*|, "
    r"| (?=(?:i|im|my|we|our|the .* (?:is|are))\b))"
    r"|(?:recuerda|lembra-te(?: de)?|lembre-se(?: de)?|souviens-toi|retiens) que |merke? dir[,:]? (?:dass )?"
    r"|ricorda(?:ti)? che |onthoud dat |запомни[,:]? (?:что )?|请?记住[，：:, ]?)"
)
_TASK = re.compile(
    rf"{_LEAD}(?:remind me (?:to |that |about (?=my )|(?=(?:tomorrow|tonight|on|in|next|at)\b.* to ))"
    r"|(?P<own>remember|(?:don't|do not) forget) to |add to my (?:agenda|to-?do list|to do list):? )"
)
_ADDING = re.compile(rf"{_LEAD}(?:add|put) (?P<item>.+?) (?:to|on) my (?:agenda|to[- ]?do list)\W*$")
# The whole sentence, or its end: "I'm vegan, please remember that."
_BACKWARDS = re.compile(rf"(?:^|[,;] | [-–—] ){_LEAD}remember (?:that|this|it)(?:,? (?:please|for \w+))?\W*$")
_THEN_ASKS = re.compile(
    rf"(?:[,;] | [-–—] )(?:(?:and|but|so|then) )?(?={ASKING} .*\?$)|,? and (?:then )?(?=tell me )"
)
_TRAILING = re.compile(r"(?:,? (?:please|thanks|thank you|ok|okay))?[\s.,!?。！]*$", re.I)
_GOES_ON = re.compile(r"(?:[-*•]|\d+\.|the|it|its|it's|she|he|they|her|his|their|my|our|i|we)(?!\w)")
_WANTS = re.compile(r"i(?: need| want|'d| would| wonder)")
_ABOUT_ANSWERS = re.compile(any_of("always never answer reply_in respond_in cite explain format"))
_ONLY_COURTESY = re.compile(rf"(?:(?:{_COURTESY}|thank you)\W*)*$")


@dataclass(frozen=True)
class Request:
    # Empty if the message does not say what to remember.
    statements: list[Statement]
    task: bool
    # The message asks for something else too.
    more: bool


def read_request(message: str) -> Request | None:
    if not _HINT.search(message):
        return None
    sentences = [each for each in own_sentences(message) if not _ONLY_COURTESY.match(each.own)]
    for number, sentence in enumerate(sentences):
        earlier, later = sentences[:number], sentences[number + 1 :]
        if found := _BACKWARDS.search(sentence.own):
            if sentence.own.endswith("?") and not found["polite"]:
                continue
            said = [_part(sentence, 0, found.start())] if found.start() else earlier[-1:]
            others = len(earlier) - (not found.start()) > 0 or bool(later)
            return Request([each for part in said for each in _split(part)], False, others)
        if found := _ADDING.match(sentence.own):
            return Request(_whole(_part(sentence, *found.span("item"))), True, bool(earlier or later))
        if request := _opened_by(sentence, earlier, later, message):
            return request
    # Too long to be read, and too long to be a fact: the user must hear that it was not stored.
    if len(message) > LONGEST_TYPED and _FACT.match(message[:200].lower()):
        return Request([Statement(0, message, message)], False, True)
    return None


def _opened_by(
    sentence: Sentence, earlier: list[Sentence], later: list[Sentence], message: str
) -> Request | None:
    task = _TASK.match(sentence.own)
    if not (found := task or _FACT.match(sentence.own)):
        return None
    body = _part(sentence, found.end(), len(sentence.own))
    if body.text.endswith(":") and (listed := message[body.start :].strip()):
        return Request([Statement(body.start, listed, listed)], bool(task), bool(earlier))
    if asks := _THEN_ASKS.search(body.own):
        body = _part(body, 0, asks.start())
    elif body.text.endswith(("?", "？")) and not found["polite"]:
        return None
    # After a request for something else, "remember that lists start at 0" is part of that request.
    personal = re.search(r"\b(?:i|im|my|me|we|our)\b", sentence.own)
    if not personal and (any(re.match(ASKING, each.own) for each in earlier) or (earlier and task)):
        return None
    if task:
        if task["own"] and _ABOUT_ANSWERS.match(body.own):
            return Request(_whole(sentence), False, bool(earlier or later or asks))
        return Request(_whole(body), True, bool(earlier or later or asks))
    parts = [body]
    while later and not asks and (_goes_on(later[0]) or not parts[-1].text.strip()):
        parts = _joined(parts, later.pop(0), message)
    rest = message[parts[-1].start + len(parts[-1].text) :].strip().lower()
    more = bool(earlier) or not _ONLY_COURTESY.match(rest)
    return Request([each for part in parts for each in _split(part)], False, more)


def _goes_on(sentence: Sentence) -> bool:
    return bool(_GOES_ON.match(sentence.own)) and not _WANTS.match(sentence.own) and "?" not in sentence.own


def _joined(parts: list[Sentence], sentence: Sentence, message: str) -> list[Sentence]:
    """A sentence that would mean nothing alone, such as "Its code is 12", joins the one before it."""
    last = parts[-1]
    if (
        not last.text.strip()
        or not re.match(r"[a-z]", sentence.own)
        or re.match(r"(?:i|my|we|our)\b", sentence.own)
    ):
        return [*parts, sentence]
    text = message[last.start : sentence.start + len(sentence.text)]
    return [
        *parts[:-1],
        Sentence(last.start, text, last.own.ljust(sentence.start - last.start) + sentence.own),
    ]


def _part(sentence: Sentence, start: int, end: int) -> Sentence:
    return Sentence(sentence.start + start, sentence.text[start:end], sentence.own[start:end])


def _whole(sentence: Sentence) -> list[Statement]:
    bullet = len(found[0]) if (found := re.match(r"[-*•] +", sentence.text)) else 0
    quote = _TRAILING.sub("", sentence.text[bullet:])
    return [Statement(sentence.start + bullet, quote, quote)] if re.search(r"\w", quote) else []


def _split(sentence: Sentence) -> list[Statement]:
    """Apart where one clause can be superseded without the others."""
    parts = clauses(sentence)
    apart = len(parts) > 1 and any(topic_of(part.text).slot for part in parts)
    return [part for part in parts if part.quote] if apart else _whole(sentence)
