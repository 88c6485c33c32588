"""What is deleted is nowhere in the file's bytes."""

import numpy as np
import pytest

from memory.store import Passage, vectors
from memory.store.writer import REINDEX_PASSAGES
from tests.memory.store.scope import fact


def test_every_part_of_a_deleted_document_is_gone(scope):
    scope.add_notes("something that stays")
    passage = Passage("zqxjtext 杭州 " + "zqxjlong " * 2000, {"heading": "zqxjheading"}, "zqxjspeaker")
    scope.add(
        "zqxjid",
        passage,
        title="zqxjtitle",
        origin="zqxjorigin",
        body="zqxjbody",
        details={"a": "zqxjdetail"},
    )
    assert b"zqxjtext" in scope.path.read_bytes()
    with scope.write() as writer:
        assert writer.delete_document("zqxjid")
        assert not writer.delete_document("zqxjid")
    assert b"zqxj" not in scope.path.read_bytes()
    assert "杭".encode() not in scope.path.read_bytes()
    assert scope.texts("zqxjtext") == ["something that stays"]
    assert scope.problems() == []


def test_a_deleted_passages_vector_is_gone(scope):
    scope.add_notes("stays", "goes")
    stored = vectors.quantise(scope.embedder.embed(["goes"]).astype(np.float32)).tobytes()
    assert stored in scope.path.read_bytes()
    with scope.write() as writer:
        writer.delete_document("goes")
    assert stored not in scope.path.read_bytes()
    assert scope.sql("SELECT count(*) FROM remainders") == [(1,)]


def test_no_word_survives_as_the_boundary_between_two_pages_of_the_index(scope):
    """Codes that differ only in their last letter are the hard case: a page's boundary is a whole code."""
    codes = [f"{number * 7919 % 10007}00000{end}" for number in range(1000) for end in "qz"]
    with scope.write() as writer:
        scope.put(writer, "kept", *codes[::2], embedded=False)
        for code in codes[1::2]:
            scope.put(writer, code, code, embedded=False)
    boundaries = {term[1:].decode() for (term,) in scope.sql("SELECT term FROM passage_index_idx")}
    doomed = boundaries.intersection(codes[1::2])
    assert doomed
    with scope.write() as writer:
        for code in doomed:
            writer.delete_document(code)
    assert [code for code in doomed if code.encode() in scope.path.read_bytes()] == []


@pytest.mark.parametrize("passages", [3, REINDEX_PASSAGES + 1])
def test_small_and_large_deletes_leave_the_rest_searchable(scope, passages):
    scope.add_notes("shared kept")
    scope.add("gone", *(f"shared zqxj{number}" for number in range(passages)))
    with scope.write() as writer:
        writer.delete_document("gone")
    assert b"zqxj" not in scope.path.read_bytes()
    assert scope.texts("shared", keyword=True) == ["shared kept"]
    assert scope.problems() == []


def test_a_replaced_text_is_gone_and_may_be_added_again(scope):
    scope.add("note", "zqxjfirst draft")
    scope.add("note", "final")
    assert b"zqxjfirst" not in scope.path.read_bytes()
    scope.add("other", "zqxjfirst draft")
    assert scope.texts("zqxjfirst", keyword=True) == ["zqxjfirst draft"]


def test_what_is_added_and_deleted_in_one_write_leaves_nothing(scope):
    with scope.write() as writer:
        scope.put(writer, "brief", "zqxjbrief")
        scope.put(writer, "kept", "kept")
        writer.delete_document("brief")
    assert b"zqxjbrief" not in scope.path.read_bytes()
    assert scope.problems() == []


def test_deleted_and_edited_facts_are_gone(scope):
    scope.add_facts(
        fact("a", "zqxjporto", slot="home", quote="zqxjquote"),
        fact("b", "zqxjleeds", 1, slot="home"),
        fact("c", "zqxjtypo"),
        fact("d", "zqxjsaid", origin="talk"),
    )
    with scope.write() as writer:
        writer.delete_fact("b", history=True)
        writer.update_fact("c", {"text": "corrected"}, scope.embedder.embed(["corrected"]), "hashed")
        assert writer.delete_origin("talk") == 1
    assert b"zqxj" not in scope.path.read_bytes()
    assert scope.problems() == []
