"""Relative dates, made absolute as of the moment and the zone in which they were said.

What is habitual or vague ("on Fridays", "soon") is left as it is.
"""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from memory.statements.periods import COUNTS, UNTIL, find_periods, number

_SOON = re.compile(rf"\bin (\d{{1,3}}|an?|{'|'.join(COUNTS)}) (minute|hour)s?\b", re.I)
_PREPOSITION = re.compile(r"\b(?:on|by|until|till|before|after|from|since|for|of|due|to|in|through) $", re.I)
_PAST = re.compile(
    r"\b(?:was|were|did|had|went|got|bought|met|saw|left|sold|took|began|ran|won|lost|broke|quit|since)\b"
    r"|\b(?:i|we) (?:just |finally )?(?!need|promis|book|plan|agree)\w+ed\b",
    re.I,
)
_CLOCK = re.compile(r"\b(?:(at|by) )?(\d{1,2})(?:[:.](\d\d))? ?([ap])?(?(4)\.?m\b|\b)|\b(noon)\b", re.I)


@dataclass(frozen=True)
class Dated:
    text: str
    # The last period that it names: at the time of day that it gives, or else that period's end.
    due_at: datetime | None = None
    # The end of a period named with "until".
    until: datetime | None = None
    # It tells of something that has happened.
    past: bool = False


def resolve(text: str, now: datetime, *, task: bool = False) -> Dated:
    """`now` is when the text was said, in its speaker's zone. A `task` lies ahead, whatever its tense."""
    past = not task and bool(_PAST.search(text))
    found = find_periods(text, now.date(), past=past)
    if not found:
        return Dated(text, _later_today(text, now) if task else None)
    until = None
    resolved = text
    for match, period in sorted(found, key=lambda each: -each[0].start()):
        before = text[: match.start()]
        if UNTIL.search(before):
            until = _end(period.last, now)
        words = period.words if _PREPOSITION.search(before) else period.preposition + period.words
        resolved = before + (words if before else words[0].upper() + words[1:]) + resolved[match.end() :]
    last = max((period for _, period in found), key=lambda period: period.last)
    clock = _clock(text) if last.first == last.last else None
    due_at = datetime.combine(last.last, clock, now.tzinfo) if clock else _end(last.last, now)
    return Dated(resolved, due_at, until, past and not until)


def _later_today(text: str, now: datetime) -> datetime | None:
    if soon := _SOON.search(text):
        return now + timedelta(**{f"{soon[2].lower()}s": number(soon[1])})
    if clock := _clock(text):
        moment = datetime.combine(now.date(), clock, now.tzinfo)
        return moment + timedelta(moment < now)
    return None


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
