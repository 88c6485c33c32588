"""What people type into a search box, with real embeddings."""

from datetime import timedelta

import pytest

from greppa.providers.embeddings import LocalEmbedder
from memory.store import Passage
from tests.memory.store.scope import NOW, ScopeFile

CAT = "My cat Biscuit sleeps on the radiator."
# Each query, its note, and a near miss.
LOOK_UPS = [
    ("Q3", "Q3 revenue was flat.", "Q4 revenue was up."),
    ("Q3 revenue", "Q3 revenue was flat.", "Revenue, revenue, revenue: the quarterly figures."),
    ("INV-20417", "Paid ticket INV-20417 today.", "Ticket INV-20418"),
    ("ana@example.org", "For the keys, mail ana@example.org.", "Mail ben@example.org"),
    ("Ubuntu 24.04", "The build box in the cellar runs Ubuntu 24.04.", "Ubuntu 22.04"),
    ("c++", "The parser is written in c++.", "C is a language. Vitamin C is not."),
    ("C#", "The installer is written in C#.", "Plan C"),
]
BY_KEYWORD = [
    ("杭州", "下周去杭州开会"),
    ("kx9", "部署api-kx9之后重启"),
    ("重启", "部署api-kx9之后重启"),
    ("猫", "我的猫很可爱"),
    ("東京", "来週東京に行きます"),
    ("서울", "서울에서 만나요"),
    ("กรุงเทพ", "ฉันอยู่กรุงเทพมานาน"),
    ("किताब", "यह किताब अच्छी है"),
    ("Backerei", "Die Bäckerei öffnet um sechs."),
    ("strasse", "Sie wohnt an der Straße."),
    ("office", "The oﬃce is shut."),
    ("МОСКВА", "Москва далеко"),
    ("sleeping", CAT),
    ("when did I buy", "I bought a kettle."),
    ("it's", "Let it be."),
]


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    scope = ScopeFile(tmp_path_factory.mktemp("notes") / "scope.sqlite", LocalEmbedder())
    texts = [CAT, *(text for _, *pair in LOOK_UPS for text in pair), *(text for _, text in BY_KEYWORD)]
    scope.add_notes(*dict.fromkeys(texts))
    return scope


def test_meaning_is_found_without_a_shared_word(notes):
    assert notes.texts("feline pet animal", keyword=True) == []
    first, *others = notes.hits("feline pet animal")
    assert (first.text, first.coverage) == (CAT, 0)
    assert first.similarity > max(hit.similarity for hit in others)


@pytest.mark.parametrize(("query", "text"), BY_KEYWORD)
def test_found_by_keyword(notes, query, text):
    assert notes.texts(query, keyword=True) == [text]
    assert notes.texts(query)[0] == text


@pytest.mark.parametrize(("query", "text", "_"), LOOK_UPS)
def test_a_name_or_number_gives_its_note_first(notes, query, text, _):
    first = notes.hits(query)[0]
    assert (first.text, first.coverage) == (text, 1)


@pytest.mark.parametrize(
    "query",
    [
        *(
            "it's",
            "why?",
            "a,b",
            "foo::bar",
            '"',
            "AND",
            "*",
            "e-mail",
            "NEAR(a b)",
            "words:x",
            "^",
            "-",
            "'",
        ),
        *("", " ", "\x00", "\ud800", "🙂", "31 February 2024", "0000-00", "99 years ago", "word " * 20_000),
    ],
    ids=lambda query: ascii(query[:20]),
)
def test_no_query_is_an_error(notes, query):
    assert len(notes.hits(query, limit=3)) == 3


def test_the_only_holder_of_a_word_beats_many_that_are_merely_close(scope):
    scope.add_notes(*(f"invoice number {n}" for n in range(300)), "invoice zq7 and a great many other words")
    assert scope.texts("invoice zq7")[0].startswith("invoice zq7")


def test_titles_and_headings_are_searched_but_not_returned_as_text(scope):
    scope.add("a", Passage("135 EUR a night", {"heading": "Lisbon", "page": 2}), kind="file", title="Hotels")
    scope.add_notes("something else")
    for query in ("lisbon", "hotel"):
        [hit] = scope.hits(query, keyword=True)
        assert (hit.text, hit.title, hit.locator["page"]) == ("135 EUR a night", "Hotels", 2)


def test_a_note_from_the_day_asked_about_comes_first(real):
    for days in range(5):
        real.add(f"{days}", "Stand-up: the release slips.", at=NOW - timedelta(days=days * 10 + 1))
    assert real.hits("the stand-up yesterday")[0].document_id == "0"
    assert real.hits("the stand-up on 22 May")[0].document_id == "2"


def test_filters_apply_before_the_limit(scope):
    scope.add_notes(*(f"apple {n}" for n in range(80)))
    scope.add_talk("here", "user: apple pie", kind="exchange", origin="this")
    scope.add_talk("there", "user: a long story about one apple", kind="exchange", origin="that")
    assert [hit.document_id for hit in scope.hits("apple", kinds=["exchange"], exclude_origin="this")] == [
        "there"
    ]
    assert scope.texts("apple", document_ids=["apple 7"]) == ["apple 7"]
    assert scope.texts("apple", document_ids=[]) == scope.texts("apple", kinds=["file"]) == []


def test_a_limit_beyond_what_sqlite_vec_allows_is_served(scope):
    scope.add("big", *(f"row {n}" for n in range(4200)), kind="file")
    hits = scope.hits("anything", limit=5000)
    assert len({hit.id for hit in hits}) == 4200
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
