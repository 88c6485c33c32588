"""The days, weeks, months and years that a text names. What is habitual or vague names none."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_ENGLISH_DAYS = {
    "the day before yesterday": -2,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "tomorrow": 1,
    "the day after tomorrow": 2,
}
# Without the words that mean something else too, such as mañana, morgen and hier.
_OTHER_DAYS = {
    **dict.fromkeys(("ayer", "ontem", "gestern", "ieri", "gisteren", "вчера", "昨天", "昨日"), -1),
    **dict.fromkeys(("hoy", "hoje", "heute", "oggi", "vandaag", "aujourd'hui", "сегодня", "今天", "今日"), 0),
    **dict.fromkeys(("amanhã", "demain", "domani", "завтра", "明天", "明日"), 1),
}
_MONTH = rf"(?P<month>{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in MONTHS)}|sept)"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (?P<year>\d{4}))?"
_SPAN = rf"(?P<count>\d{{1,3}}|an?|{'|'.join(COUNTS)}) (?P<unit>day|week|fortnight|month|year)s?"
_HABIT = re.compile(r"\b(?:every|each|always|usually|never|birthday|anniversary|favou?rite)\b", re.I)
UNTIL = re.compile(r"\b(?:until|till|through) (?:the end of )?$", re.I)


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    # How to write it, and the preposition that it needs where the text has none.
    words: str
    preposition: str = "on "


def find_periods(text: str, today: date, *, past: bool) -> list[tuple[re.Match[str], Period]]:
    """`past` says which way to look from today where the words do not, as in "on Friday"."""
    found: list[tuple[re.Match[str], Period]] = []
    for pattern, read in _READERS:
        for match in pattern.finditer(text):
            taken = any(match.start() < other.end() and other.start() < match.end() for other, _ in found)
            if not taken and (period := _period(read, match, today, past)):
                found.append((match, period))
    return found


def number(word: str) -> int:
    """Of a numeral, its name, or "a"."""
    return int(word) if word.isdecimal() else COUNTS.index(word.lower()) + 1 if len(word) > 2 else 1


_Reader = Callable[[re.Match[str], date, bool], Period | None]


def _period(read: _Reader, match: re.Match[str], today: date, past: bool) -> Period | None:
    try:
        period = read(match, today, past)
    except (ValueError, OverflowError, KeyError):  # such as 31 February
        return None
    # The first and the last year do not exist in every zone.
    return period if period and 1 < period.last.year < 9999 else None


def _one_day(day: date, words: str = "{}", preposition: str = "on ") -> Period:
    return Period(day, day, words.format(day.isoformat()), preposition)


def _around(day: date, unit: str) -> Period:
    monday = day - timedelta(day.weekday())
    match unit:
        case "week" | "fortnight":
            return Period(monday, monday + timedelta(6), f"the week of {monday}", "in ")
        case "weekend":
            saturday = monday + timedelta(5)
            return Period(saturday, saturday + timedelta(1), f"the weekend of {saturday}")
        case "month":
            name = f"{MONTHS[day.month - 1].title()} {day.year}"
            return Period(day.replace(day=1), day + relativedelta(day=31), name, "in ")
        case "year":
            return Period(date(day.year, 1, 1), date(day.year, 12, 31), str(day.year), "in ")
    return _one_day(day)


def _step(unit: str, count: int) -> relativedelta:
    days = {"day": 1, "week": 7, "weekend": 7, "fortnight": 14}.get(unit, 0)
    return relativedelta(days=days, months={"month": 1, "year": 12}.get(unit, 0)) * count


def _named_day(match: re.Match[str], today: date, past: bool) -> Period:
    word = match[0].lower()
    if word in _OTHER_DAYS:
        return _one_day(today + timedelta(_OTHER_DAYS[word]), preposition="")
    return _one_day(today + timedelta(_ENGLISH_DAYS[word]))


def _counted(match: re.Match[str], today: date, past: bool) -> Period | None:
    count, unit, ago = number(match["count"]), match["unit"].lower(), match[0].lower().endswith("ago")
    if not ago and (past or _HABIT.search(match.string)):  # "I read it in two days"
        return None
    day = today + _step(unit, -count if ago else count)
    return _around(day, unit) if ago or unit in ("month", "year") else _one_day(day)


def _adjacent(match: re.Match[str], today: date, past: bool) -> Period:
    unit = match["unit"].lower()
    return _around(today + _step(unit, {"last": -1, "this": 0, "next": 1}[match["which"].lower()]), unit)


def _ending(match: re.Match[str], today: date, past: bool) -> Period | None:
    return None if _HABIT.search(match.string) else _around(today, match["unit"].lower())


def _weekday(match: re.Match[str], today: date, past: bool) -> Period | None:
    which, name = (match["which"] or "").lower(), match["name"].lower()
    if not which and _HABIT.search(match.string):
        return None
    ahead = (WEEKDAYS.index(name) - today.weekday()) % 7
    if match["week"]:
        ahead = WEEKDAYS.index(name) - today.weekday() + 7
    elif which == "last" or (past and which != "next"):
        ahead -= 7
    elif which != "this":
        ahead = ahead or 7
    return _one_day(today + timedelta(ahead), f"{name.title()} {{}}")


def _month_number(match: re.Match[str]) -> int:
    return [name[:3] for name in MONTHS].index(match["month"][:3].lower()) + 1


def _calendar_day(match: re.Match[str], today: date, past: bool) -> Period | None:
    if _HABIT.search(match.string) or (not match["year"] and past):
        return None
    day = date(int(match["year"] or today.year), _month_number(match), int(match["day"]))
    if match["year"]:
        return Period(day, day, match[0], "")
    day += relativedelta(years=day < today)
    return Period(day, day, f"{match[0]} {day.year}", "")


def _month(match: re.Match[str], today: date, past: bool) -> Period | None:
    which = (match["which"] or "").lower()
    if _HABIT.search(match.string) or not (which or UNTIL.search(match.string[: match.start()])):
        return None
    ahead = (_month_number(match) - today.month) % 12
    ahead = ahead - 12 if which == "last" else ahead or 12 * (which == "next")
    return _around(today + relativedelta(months=ahead), "month")


def _iso(match: re.Match[str], today: date, past: bool) -> Period:
    return _one_day(date.fromisoformat(match[0]), preposition="")


_NAMED = sorted(_ENGLISH_DAYS | _OTHER_DAYS, key=len, reverse=True)
_AFTER_SOON = re.compile(rf"\bin (\d{{1,3}}|an?|{'|'.join(COUNTS)}) (minute|hour)s?\b", re.I)
_PREPOSITION = "|".join(f"(?<={word} )" for word in ("on", "by", "until", "till", "before", "due", "for"))
_NO_DAY = "".join(f"(?<!{word} )" for word in ("the", " to", "and", "called", "named", "black", "good"))
# Earlier patterns win where two overlap.
_PATTERNS: list[tuple[str, _Reader]] = [
    (r"\b\d{4}-\d\d-\d\d\b", _iso),
    (rf"\b(?:(?:{'|'.join(WEEKDAYS)}),? (?:the )?)?{_DAY} (?:of )?{_MONTH}\b{_YEAR}", _calendar_day),
    (rf"\b(?:(?:{'|'.join(WEEKDAYS)}),? )?{_MONTH} {_DAY}\b{_YEAR}", _calendar_day),
    (rf"(?<![^\W\u3000-\u9fff])(?:{'|'.join(_NAMED)})(?![^\W\u3000-\u9fff]|['’]s)", _named_day),
    (rf"\b{_SPAN} ago\b", _counted),
    (rf"\bin {_SPAN}\b(?:'? time)?", _counted),
    (
        rf"{_NO_DAY}\b(?:(?P<which>last|this|next) )?(?P<name>{'|'.join(WEEKDAYS)})\b"
        r"(?P<week> next week)?(?! to | of | and |['’]s)",
        _weekday,
    ),
    (r"(?<!the )(?<!my )\b(?P<which>last|this|next) (?P<unit>weekend|week|month|year)\b(?!['’]s)", _adjacent),
    (r"(?<=end of )the (?P<unit>week|month|year)\b", _ending),
    (rf"\b(?:(?P<which>last|next) )?(?P<month>{'|'.join(MONTHS)})\b(?!,? \d)", _month),
]
_READERS = [(re.compile(pattern, re.I), read) for pattern, read in _PATTERNS]
