"""The periods that a query names, in English or as ISO dates, and how near to them a document's time is."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

import numpy as np
from dateutil.relativedelta import relativedelta

from memory.store.records import to_micros
from memory.store.vectors import Floats, Ids

# People tell of things in the days after they happen, so those days count in part.
AFTERMATH = timedelta(days=7)
AFTERMATH_SHARE = 0.5
# Each costs a pass over the scope, and a pasted timetable should not cost hundreds.
MAX_MENTIONS = 4
# How far back "in May" or "on 3 May" may lie.
YEARS_BACK = 10

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTH = (
    "(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_UNIT = "(?P<unit>day|week|month|year)"
# The more exact forms come first, and what they match is hidden from the rest.
_FORMS = [
    re.compile(rf"\b{form}\b", re.ASCII)
    for form in (
        rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?",
        rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"{_MONTH} (?:the )?{_DAY}(?:(?:, ?| ){_YEAR})?",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        rf"(?:in|of|during|last|this|early|late|mid)[ -]{_MONTH}",
        rf"(?:in|of|during|early|late|mid|spring|summer|autumn|fall|winter)[ -]{_YEAR}",
        rf"(?P<ago>this|last) {_UNIT}(?! (?:of|before|in)\b)",
        rf"(?P<ago>\d\d?|a|one|two|three) {_UNIT}s? ago",
        "(?P<ago>today|yesterday)",
        rf"(?:last|on) (?P<weekday>{'|'.join(_WEEKDAYS)})(?!,? (?:\d|before))",
    )
]
_AGO = {"this": 0, "today": 0, "last": 1, "yesterday": 1, "a": 1, "one": 1, "two": 2, "three": 3}
# "My plans for today" and "the meeting on Friday" do not say when something was written down.
_PRESENT = re.compile(rf"\b(?:today|this {_UNIT}|on (?:{'|'.join(_WEEKDAYS)}))\b")
_PAST = re.compile(r"\b(?:did|was|were|had|said|told|wrote|[a-z]{2,}[^e\W]ed)\b")
_RANGE = re.compile(r"\bbetween\b|\bfrom\b.*\b(?:to|until)\b")


class Period(NamedTuple):
    start: date
    stop: date  # the first day after it


def named(query: str, today: date) -> list[Period]:
    """A day or month without a year gives one period for each recent year."""
    text, mentions = query.lower(), []
    if not _PAST.search(text):
        text = _PRESENT.sub("|", text)
    for form in _FORMS:
        if found := [match.groupdict() for match in form.finditer(text)]:
            mentions += found
            text = form.sub("|", text)
    # In "between 3 May and 9 May 2023", one year serves both.
    year = next((mention["year"] for mention in mentions if mention.get("year")), None)
    periods = [period for mention in mentions[:MAX_MENTIONS] for period in _periods(mention, year, today)]
    if len(periods) == 2 and _RANGE.search(text):
        return [Period(min(periods).start, max(periods).stop)]
    return periods


def _periods(mention: dict[str, str], other_year: str | None, today: date) -> Iterator[Period]:
    if ago := mention.get("ago"):
        yield _back(today, mention.get("unit", "day"), _AGO[ago] if ago in _AGO else int(ago))
    elif weekday := mention.get("weekday"):
        yield _back(today, "day", (today.weekday() - _WEEKDAYS.index(weekday)) % 7 or 7)
    else:
        year, month, day = mention.get("year") or other_year, mention.get("month"), mention.get("day")
        number = 1 if not month else int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
        for each in [int(year)] if year else range(today.year - YEARS_BACK, today.year + 1):
            try:
                start = date(each, number, int(day or 1))
            except ValueError:
                continue
            yield _back(start, "day" if day else "month" if month else "year", 0)


def _back(day: date, unit: str, count: int) -> Period:
    """The calendar day, week, month or year that lies `count` before the one that holds `day`."""
    start, step = {
        "day": (day, relativedelta(days=1)),
        "week": (day - timedelta(days=day.weekday()), relativedelta(weeks=1)),
        "month": (day.replace(day=1), relativedelta(months=1)),
        "year": (day.replace(month=1, day=1), relativedelta(years=1)),
    }[unit]
    return Period(start - step * count, start - step * (count - 1))


def nearness(periods: list[Period], times: Ids, now: datetime) -> Floats:
    """1 for a time within a period, by the calendar of `now`'s zone; less just after one; otherwise 0."""
    near = np.zeros(len(times), dtype=np.float32)
    for extra, share in ((AFTERMATH, AFTERMATH_SHARE), (timedelta(), 1.0)):
        for period in periods:
            start, stop = (
                to_micros(datetime.combine(day, time(), now.tzinfo)) or 0
                for day in (period.start, period.stop + extra)
            )
            near[(times >= start) & (times < stop)] = share
    return near
