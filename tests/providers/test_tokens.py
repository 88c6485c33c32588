import json

from greppa.providers.spec import ModelSpec
from greppa.providers.tokens import FALLBACK_MARGIN, counter_for


def counter(tokenizer=""):
    return counter_for(ModelSpec("m", "m", "", tokenizer=tokenizer))


def test_the_fallback_adds_its_margin_and_counts_every_script():
    count = counter()
    assert (count.name, count.margin) == ("SmolLM2", FALLBACK_MARGIN)
    assert count("one" + " one" * 999) == 1150
    assert count("下周去杭州开会") >= 7
    assert count("\x04" * 50) >= 50


def test_a_models_own_tokenizer_is_exact_and_never_truncates(tmp_path):
    definition = {
        "version": "1.0",
        "truncation": {"direction": "Right", "max_length": 2, "strategy": "LongestFirst", "stride": 0},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"},
    }
    (tmp_path / "tokenizer.json").write_text(json.dumps(definition))
    count = counter(str(tmp_path))
    assert (count.margin, count("antidisestablishmentarianism is four words")) == (0, 4)


def test_a_damaged_tokenizer_gives_the_fallback_by_name(tmp_path):
    (tmp_path / "tokenizer.json").write_text("{")
    assert counter(str(tmp_path)).name == "SmolLM2"


def test_clipping_keeps_the_start_and_marks_the_cut():
    count = counter()
    clipped = count.clip("word " * 500, 40)
    assert clipped.startswith("word word") and clipped.endswith("[…]") and 35 <= count(clipped) <= 40
    assert count.clip("short", 40) == "short"
    assert count.clip("word " * 500, 0) == ""
