from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.statements.dates import resolve

ZONE = ZoneInfo("Pacific/Auckland")
# A Wednesday there, and still Tuesday in UTC.
NOW = datetime(2026, 3, 11, 8, 30, tzinfo=ZONE)


@pytest.mark.parametrize(
    ("said", "stored"),
    [
        ("I bought a kettle yesterday", "I bought a kettle on 2026-03-10"),
        ("Yesterday I bought a kettle", "On 2026-03-10 I bought a kettle"),
        ("I arrived the day before yesterday", "I arrived on 2026-03-09"),
        ("I ran a race on Sunday", "I ran a race on Sunday 2026-03-08"),
        ("I got married last Wednesday", "I got married on Wednesday 2026-03-04"),
        ("I have an exam on Monday", "I have an exam on Monday 2026-03-16"),
        ("I need to pay by Friday", "I need to pay by Friday 2026-03-13"),
        ("I fly on Friday next week", "I fly on Friday 2026-03-20"),
        ("I have an exam Monday", "I have an exam on Monday 2026-03-16"),
        ("I joined three weeks ago", "I joined in the week of 2026-02-16"),
        ("I left two years ago", "I left in 2024"),
        ("I start next month", "I start in April 2026"),
        ("I start in 10 days", "I start on 2026-03-21"),
        ("I moved last December", "I moved in December 2025"),
        ("My flight is on 3 January", "My flight is on 3 January 2027"),
        ("I promised to bake on Saturday", "I promised to bake on Saturday 2026-03-14"),
        ("Compré una tetera ayer", "Compré una tetera 2026-03-10"),
        ("我昨天买了水壶", "我2026-03-10买了水壶"),
    ],
)
def test_relative_dates_become_real_ones(said, stored):
    assert resolve(said, NOW).text == stored


@pytest.mark.parametrize(
    "said",
    [
        "I swim on Mondays",
        "I swim every Friday",
        "I work from Monday to Friday",
        "My birthday is on 9 October",
        "I read it in two days and I loved it",
        "I may go",
        "I read today's paper",
        "I fly on 31 February",
        "My dog is called Friday",
        "I pay on the last Friday of the month",
    ],
)
def test_what_names_no_single_date_is_left_alone(said):
    dated = resolve(said, NOW)
    assert (dated.text, dated.due_at) == (said, None)


@pytest.mark.parametrize(
    ("said", "due"),
    [
        ("call Ana tomorrow", (3, 12, 23, 59)),
        ("call Ana tomorrow at 3", (3, 12, 15, 0)),
        ("call Ana tomorrow at 9:15", (3, 12, 9, 15)),
        ("dentist on 2 April, 8am", (4, 2, 8, 0)),
        ("lunch on Friday at noon", (3, 13, 12, 0)),
        ("buy 3 apples next week", (3, 22, 23, 59)),
        ("call Ana at 5pm", (3, 11, 17, 0)),
        ("call Ana in 2 hours", (3, 11, 10, 30)),
        ("pay the tax by the end of the month", (3, 31, 23, 59)),
    ],
)
def test_due_times_are_in_the_speakers_zone(said, due):
    assert resolve(said, NOW, task=True).due_at == datetime(2026, *due, tzinfo=ZONE)


def test_until_gives_the_end_of_its_period():
    assert resolve("I'm in Rome until Sunday", NOW).until == datetime(2026, 3, 15, 23, 59, tzinfo=ZONE)
    assert resolve("I'm on leave until June", NOW).until == datetime(2026, 6, 30, 23, 59, tzinfo=ZONE)


WORDS = (
    "in on at last next 0 31 99 999 9999 0001-01-01 9999-12-31 year days ago May İ ſunday Friday : pm ١٢ ²"
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=6).map(" ".join))
def test_no_wording_raises(said):
    dated = resolve(said, NOW, task=True)
    assert dated.due_at is None or dated.due_at.astimezone(ZoneInfo("UTC"))
