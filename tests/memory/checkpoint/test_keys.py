import pytest

from memory.checkpoint import Checkpoint, DiskBackend, InvalidKey, Key


@pytest.mark.parametrize(
    "text",
    [
        "",
        "/a",
        "a/",
        "a//b",
        "..",
        "a/../b",
        "./a",
        ".a",
        "a\\b",
        "a b",
        "a\n",
        "a\0",
        "é",
        "%2e",
        "a.parts/1",
        "a.PARTS",
        "a" * 201,
        "a/" * 300 + "a",
    ],
)
def test_an_unsafe_key_is_refused(text):
    with pytest.raises(InvalidKey):
        Key(text)


def test_plain_text_is_not_a_key(tmp_path):
    with Checkpoint(DiskBackend(tmp_path), cache_dir=tmp_path) as checkpoint, pytest.raises(TypeError):
        checkpoint.stat("../a")


@pytest.mark.parametrize(
    "options",
    [{"base_path": "../a"}, {"flush_mode": "later"}, {"max_open": 0}, {"attempts": 0}, {"idle_seconds": -1}],
)
def test_bad_configuration_is_refused(tmp_path, options):
    with pytest.raises(ValueError, match=r"must|negative"):
        Checkpoint(DiskBackend(tmp_path), cache_dir=tmp_path, **options)
