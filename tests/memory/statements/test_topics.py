import pytest

from memory.statements.topics import replaces, topic_of


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("I live in Porto", "I moved to Leeds"),
        ("I'm based in Porto", "We've just relocated to the UK"),
        ("i live in porto", "i moved to leeds"),
        ("Vivo en Quito", "On 2026-03-10 I moved to Leeds"),
        ("I'm a nurse", "I now work as a midwife"),
        ("I work at Siemens", "I started a new job at Philips"),
        ("My name is Robert", "Call me Bob"),
        ("I'm Ana", "My name is Ana Reis"),
        ("My favourite colour is red", "my favorite color is green"),
        ("My locker code is 12", "My new locker code is 99"),
    ],
)
def test_statements_about_one_thing_share_a_slot(earlier, later):
    assert topic_of(earlier).slot == topic_of(later).slot is not None


@pytest.mark.parametrize(
    "said",
    [
        "My sister is a vet",
        "I moved to Postgres",
        "I moved to production",
        "I moved to a new team",
        "I live in fear",
        "I used to live in Porto",
        "I'm moving to Leeds",
        "I moved to Leeds when I was six",
        "I also work as a tutor",
        "I'm a terrible cook",
        "I'm a teacher's son",
        "I'm a friend of a doctor",
        "I'm not a doctor",
        "I work at night",
        "My boss is away",
        "My car is red",
        "My password is not working",
        "My phone number is wrong",
        "Call me back",
        "I'm Danish",
        "I am Sorry",
    ],
)
def test_what_is_in_doubt_has_no_slot(said):
    assert topic_of(said).slot is None


def test_a_statement_replaces_its_repeat_and_what_it_ends():
    assert replaces("I keep bees.", "i keep bees")
    assert replaces("I no longer eat fish", "I eat fish on Fridays")
    assert replaces("I quit smoking on 2026-01-01", "I smoke")
    assert not replaces("I no longer eat fish", "I eat rice")
    assert not replaces("I sold my car", "My car insurance is with Aviva")
    assert not replaces("I keep bees", "I keep hens")
