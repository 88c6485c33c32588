import pytest

from chat.context.triage import classify


@pytest.mark.parametrize(
    ("text", "after"),
    [
        ("thanks", None),
        ("hi!", None),
        ("gracias", None),
        ("Heyyy 👋🏽", None),
        ("谢谢！", None),
        ("ok, got it", "The key is in the shed."),
        ("no thanks", "Shall I look it up?"),
        ("thanks", "It is at nine. Anything else?"),
    ],
)
def test_small_talk_is_trivial(text, after):
    assert classify(text, after).trivial


@pytest.mark.parametrize(
    ("text", "after"),
    [
        ("thanks, and when is my flight?", None),
        ("yes", "Shall I look it up?"),
        ("ok", "I can draft it if you like."),
        ("Nice", "Where did you go?"),
        ("no", "Your flight is at nine."),
        ("ok?", "Done."),
        ("thanks in German", None),
        ("?", None),
        ("so much", None),
    ],
)
def test_anything_more_is_substantive(text, after):
    assert not classify(text, after).trivial


def test_a_greeting_with_a_file_is_substantive():
    assert not classify("hi", attachments=True).trivial


@pytest.mark.parametrize(
    ("text", "follows"),
    [
        ("and when was that?", True),
        ("why?", True),
        ("How old is she?", True),
        ("What about the hotel?", True),
        ("Where is my passport?", False),
        ("Explain TCP slow start", False),
    ],
)
def test_follow_ups_lean_on_the_last_turn(text, follows):
    assert classify(text, "You met Ana in Porto.").follow_up is follows
    assert not classify(text).follow_up
