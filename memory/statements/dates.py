"""Relative dates, made absolute as of the moment and the zone in which they were said.

What is habitual or vague ("on Fridays", "soon") is left as it is.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from dateutil.relativedelta import relativedelta

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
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
_SPAN = rf"(?P<count>\d{{1,3}}|an?|{'|'.join(_COUNTS)}) (?P<unit>day|week|fortnight|month|year)s?"
_PREPOSITION = re.compile(r"\b(?:on|by|until|till|before|after|from|since|for|of|due|to|in|through) $", re.I)
_PAST = re.compile(
    r"\b(?:was|were|did|had|went|got|bought|met|saw|left|sold|took|began|ran|won|lost|broke|quit|since)\b"
    r"|\b(?:i|we) (?:just |finally )?(?!need)\w+ed\b",
    re.I,
)
_HABIT = re.compile(r"\b(?:every|each|always|usually|never|birthday|anniversary)\b", re.I)
_UNTIL = re.compile(r"\b(?:until|till|through) (?:the end of )?$", re.I)
_CLOCK = re.compile(r"\b(?:(at|by) )?(\d{1,2})(?:[:.](\d\d))? ?([ap])?(?(4)\.?m\b|\b)|\b(noon)\b", re.I)


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    # How to write it, and the preposition that it needs where the text has none.
    words: str
    preposition: str = "on "


@dataclass(frozen=True)
class Dated:
    text: str
    # The last period that it names: at the time of day that it gives, or else that period's end.
    due_at: datetime | None = None
    # The end of a period named with "until".
    until: datetime | None = None
    # It tells of something that has happened.
    past: bool = False


def resolve(text: str, now: datetime) -> Dated:
    """`now` is when the text was said, in its speaker's zone."""
    past, found = bool(_PAST.search(text)), list[tuple[re.Match[str], Period]]()
    for pattern, read in _READERS:
        for match in pattern.finditer(text):
            taken = any(match.start() < other.end() and other.start() < match.end() for other, _ in found)
            if not taken and (period := _period(read, match, now.date(), past)):
                found.append((match, period))
    if not found:
        return Dated(text)
    until = None
    resolved = text
    for match, period in sorted(found, key=lambda each: -each[0].start()):
        before = text[: match.start()]
        if _UNTIL.search(before):
            until = _end(period.last, now)
        words = period.words if _PREPOSITION.search(before) else period.preposition + period.words
        resolved = before + (words if before else words[0].upper() + words[1:]) + resolved[match.end() :]
    last = max((period for _, period in found), key=lambda period: period.last)
    clock = _clock(text) if last.first == last.last else None
    due_at = datetime.combine(last.last, clock, now.tzinfo) if clock else _end(last.last, now)
    return Dated(resolved, due_at, until, past and not until)


_Reader = Callable[[re.Match[str], date, bool], Period | None]


def _period(read: _Reader, match: re.Match[str], today: date, past: bool) -> Period | None:
    try:
        period = read(match, today, past)
    except (ValueError, OverflowError):  # such as 31 February
        return None
    # The first and the last year do not exist in every zone.
    return period if period and 1 < period.last.year < 9999 else None


def _end(day: date, now: datetime) -> datetime:
    return datetime.combine(day, time(23, 59), now.tzinfo)


def _clock(text: str) -> time | None:
    for match in _CLOCK.finditer(text):
        at, hours, minutes, half, noon = match.groups()
        if noon:
            return time(12)
        hour, minute = int(hours), int(minutes or 0)
        if not (half or (at and (minutes or at.lower() == "at"))) or hour > 23 or minute > 59:
            continue
        # Nobody means the night by "at 3".
        afternoon = half.lower() == "p" if half else hour >= 12 or (hour < 7 and hours[0] != "0")
        return time(hour % 12 + 12 * afternoon, minute)
    return None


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
    word, unit, ago = match["count"].lower(), match["unit"].lower(), match[0].lower().endswith("ago")
    if not ago and (past or _HABIT.search(match.string)):  # "I read it in two days"
        return None
    count = int(word) if word.isdecimal() else _COUNTS.index(word) + 1 if word in _COUNTS else 1
    day = today + _step(unit, -count if ago else count)
    return _around(day, unit) if ago or unit in ("month", "year") else _one_day(day)


def _adjacent(match: re.Match[str], today: date, past: bool) -> Period:
    unit = match["unit"].lower()
    return _around(today + _step(unit, {"last": -1, "this": 0, "next": 1}[match["which"].lower()]), unit)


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
    if _HABIT.search(match.string) or not (which or _UNTIL.search(match.string[: match.start()])):
        return None
    ahead = (_month_number(match) - today.month) % 12
    ahead = ahead - 12 if which == "last" else ahead or 12 * (which == "next")
    return _around(today + relativedelta(months=ahead), "month")


def _iso(match: re.Match[str], today: date, past: bool) -> Period:
    return _one_day(date.fromisoformat(match[0]), preposition="")


_NAMED = sorted(_ENGLISH_DAYS | _OTHER_DAYS, key=len, reverse=True)
_AFTER_PREPOSITION = "|".join(
    f"(?<={word} )" for word in ("on", "by", "until", "till", "before", "due", "for")
)
# Earlier patterns win where two overlap.
_PATTERNS: list[tuple[str, _Reader]] = [
    (r"\b\d{4}-\d\d-\d\d\b", _iso),
    (rf"\b(?:(?:{'|'.join(WEEKDAYS)}),? (?:the )?)?{_DAY} (?:of )?{_MONTH}\b{_YEAR}", _calendar_day),
    (rf"\b(?:(?:{'|'.join(WEEKDAYS)}),? )?{_MONTH} {_DAY}\b{_YEAR}", _calendar_day),
    (rf"(?<![^\W\u3000-\u9fff])(?:{'|'.join(_NAMED)})(?![^\W\u3000-\u9fff]|['’]s)", _named_day),
    (rf"\b{_SPAN} ago\b", _counted),
    (rf"\bin {_SPAN}\b(?:'? time)?", _counted),
    (
        rf"(?:\b(?P<which>last|this|next) |{_AFTER_PREPOSITION})(?P<name>{'|'.join(WEEKDAYS)})\b"
        r"(?P<week> next week)?(?! to |['’]s)",
        _weekday,
    ),
    (r"(?<!the )(?<!my )\b(?P<which>last|this|next) (?P<unit>weekend|week|month|year)\b(?!['’]s)", _adjacent),
    (rf"\b(?:(?P<which>last|next) )?(?P<month>{'|'.join(MONTHS)})\b(?!,? \d)", _month),
]
_READERS = [(re.compile(pattern, re.I), read) for pattern, read in _PATTERNS]
