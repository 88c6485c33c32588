"""What code can confirm of a model's reading, in any language: that a quote is real, and that a text
brings no name or number of its own. Nothing here knows what a word means.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

from greppa.base.text import normalized

# Kana, Han, Hangul, Thai, Lao, Burmese and Khmer, in which a space does not mark the end of each word.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"

# Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel marks, emoji selectors and skin tones.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u0655\ufe0f\U0001f3fb-\U0001f3ff]")
_WORD_EDGE = re.compile(rf"(?<![^\W_{UNSPACED}])|(?![^\W_{UNSPACED}])")
_WORD = re.compile(rf"[^\W\d_{UNSPACED}]+")
_SENTENCE_END = re.compile(r"[.!?:]\W*\s|[。！？\n]")

_NUMBER = re.compile(
    r"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d))? ?(?P<half>[ap])\.?m\b"
    r"|(?P<hour24>\d\d?)[:h](?P<minute24>\d\d)(?!\d)"
    r"|(?P<whole>[1-9]\d{0,2}(?:[,.'’ ]\d{3})+(?!\d)|\d+)(?:[.,](?P<fraction>\d+))?(?P<thousands>k\b)?"
)
# A date such as 12.03.2026 or a list such as 1,2,3 is several numbers, and no fraction.
_SERIES = re.compile(r"(?<!\d)\d+([.,])\d\d?(?:\1\d+)+")
# People group the digits of a telephone or account number as they please.
_LONG_NUMBER = re.compile(r"\d(?:[ -]?\d){6,}")
_HAN_NUMBER = re.compile("[〇零一二两兩三四五六七八九十百千]+")


def fold(text: str) -> str:
    """The text without case, accents and curly apostrophes, and with the digits of every script as 0 to 9."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", normalized("NFKD", text.casefold())).lower().replace("’", "'")
    return re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), normalized("NFC", bare))


def find_quote(quote: str, text: str) -> str | None:
    """The span of `text` that says `quote`, whatever its case, spacing, accents and punctuation.

    It never starts or ends inside a word or a number, so "code 77" is not found in "code 7741".
    """
    wanted, edges = _letters(quote)
    letters, places = _letters(text)
    found = letters.find(wanted) if wanted else -1
    while found >= 0:
        after = found + len(wanted)
        start, end = places[found], places[after - 1] + 1
        while _ACCENTS.match(text, end):
            end += 1
        in_number = "." in (letters[found - 1 : found], letters[after : after + 1])
        if _WORD_EDGE.match(text, start) and _WORD_EDGE.match(text, end) and not in_number:
            # The marks around the quote, such as a currency sign or a full stop, belong to it.
            while start and text[start - 1] in quote[: edges[0]] and not text[start - 1].isspace():
                start -= 1
            while end < len(text) and text[end] in quote[edges[-1] + 1 :] and not text[end].isspace():
                end += 1
            return text[start:end]
        found = letters.find(wanted, found + 1)
    return None


def missing_details(text: str, sources: Iterable[str], names: Iterable[str] = ()) -> list[str]:
    """The names and numbers of `text` that none of the sources holds.

    A name is a word with a capital inside a sentence. That misses a sentence's first word and scripts
    without capitals, so a caller may add the `names` that a model listed. A number that is spelt out
    counts as an ordinary word.
    """
    source = normalized("NFKC", "\n".join(sources))
    # By their first letters, so that a long text and a long source do not cost their product.
    words = defaultdict[str, set[tuple[str, bool]]](set)
    for word in set(_WORD.findall(source)):
        words[fold(word)[:3]].add((fold(word), word[0].isupper()))
    joined = " ".join(word for alike in words.values() for word, _ in alike)

    def is_held(name: str) -> bool:
        """A long name may also be part of a compound."""
        return _is_among(name := fold(name), words[name[:3]]) or (len(name) > 5 and name in joined)

    missing = [name for name in dict.fromkeys(_capitalised(text)) if not is_held(name)]
    for name in names:
        parts = _WORD.findall(name) if fold(name) != fold(name).upper() else []
        if not (find_quote(name, source) or (parts and all(map(is_held, parts)))):
            missing.append(name)
    return list(dict.fromkeys([*missing, *_missing_numbers(fold(text), fold(source))]))


def _letters(text: str) -> tuple[str, list[int]]:
    """The folded letters and digits, and the place of each. A point stays where it parts two digits."""
    letters, places = [], []
    for place, character in enumerate(text):
        if character in ".,:" and text[place - 1 : place].isdigit() and text[place + 1 : place + 2].isdigit():
            kept = "."
        elif character.isascii():
            kept = character.lower() if character.isalnum() else ""
        else:
            parts = normalized("NFD", fold(character))
            kept = "".join(part for part in parts if unicodedata.category(part)[0] in "LMN" and part != "ʼ")
        letters.append(kept)
        places += [place] * len(kept)
    return "".join(letters), places


def _capitalised(text: str) -> Iterator[str]:
    for sentence in _SENTENCE_END.split(normalized("NFKC", text)):
        for word in _WORD.finditer(sentence):
            is_first = not re.search(r"[^\W\d_]", sentence[: word.start()])
            if len(word[0]) > 1 and any(letter.isupper() for letter in word[0][is_first:]):
                yield word[0]


def _is_among(name: str, words: set[tuple[str, bool]]) -> bool:
    """Whether a word is the name, perhaps with another ending (Kraków, Krakowie)."""
    for word, capitalised in words:
        if name == word:
            return True
        shorter, longer = sorted((len(name), len(word)))
        stem = next((place for place in range(shorter) if name[place] != word[place]), shorter)
        # A short stem proves little in an ordinary word: "market" is no form of Mark.
        needed = max(3 if capitalised else 5, shorter - 1 - (shorter > 7))
        if stem >= needed and longer - stem <= min(stem, 5):
            return True
    return False


def _missing_numbers(text: str, source: str) -> list[str]:
    long = {re.sub(r"\D", "", number) for number in _LONG_NUMBER.findall(source)}
    text = _LONG_NUMBER.sub(lambda number: "" if re.sub(r"\D", "", number[0]) in long else number[0], text)
    held = {reading for _, readings in _numbers(source) for reading in readings}
    held |= {str(_han_value(number)) for number in _HAN_NUMBER.findall(source)}
    return [written for written, readings in _numbers(text) if not readings & held]


def _numbers(text: str) -> Iterator[tuple[str, set[str]]]:
    """Each number as it is written, with the values that it may stand for."""
    for found in _NUMBER.finditer(_SERIES.sub(lambda series: series[0].replace(series[1], "/"), text)):
        if found["whole"]:
            whole, fraction = re.sub(r"\D", "", found["whole"]), found["fraction"] or ""
            # In many countries 15.30 is a time of day.
            readings = {f"{whole.lstrip('0')}:{fraction}"} if len(fraction) == 2 else set()
            if found["thousands"]:
                readings.add(f"{whole}.{fraction}".rstrip("."))
                whole, fraction = whole + fraction.ljust(3, "0")[:3], fraction[3:]
            yield found[0], readings | {f"{whole.lstrip('0') or 0}.{fraction.rstrip('0')}".rstrip(".")}
        else:
            hour, minute = int(found["hour"] or found["hour24"]), found["minute"] or found["minute24"] or "00"
            hours = {hour, hour % 12 + 12 * (found["half"] == "p")} if found["half"] else {hour}
            yield found[0], {str(hour) if minute == "00" else f"{hour}:{minute}" for hour in hours}


def _han_value(number: str) -> int:
    total = digits = 0
    for character in number[:20]:
        value = int(unicodedata.numeric(character, 2))  # Unicode gives 两, "two", no value.
        total, digits = (total + (digits or 1) * value, 0) if value > 9 else (total, digits * 10 + value)
    return total + digits
