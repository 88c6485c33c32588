import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.extract.blocks import plain_text
from memory.extract.limits import PASSAGE_PIECES
from memory.extract.splitting import count_pieces
from memory.extract.tables import table_blocks
from tests.memory.extract.reading import lines, read

ROWS = ["Item: Tea; Cost: 3", "Item: Cake; Cost: 4"]


@pytest.mark.parametrize(
    "text",
    [
        "Item,Cost\nTea,3\nCake,4",
        "Item;Cost;\r\nTea;3;\r\n;;\r\nCake;4;\r\n",
        "Item\tCost\rTea\t3\rCake\t4\r",
        "sep=|\nItem|Cost\nTea|3\nCake|4\n",
        '\ufeff"Item", "Cost"\n"Tea", "3"\n"Cake",="4"\n',
        "\n\n,Item,Cost\n,Tea,3\n\n,Item,Cost\n,Cake,4\n",
        "```csv\nItem,Cost\nTea,3\nCake,4\n```\n",
    ],
)
def test_as_people_save_it(text):
    assert lines(text, "a.csv") == ROWS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Menu, spring\n\nItem;Cost\nTea;3\nCake;4", ["Menu, spring", *ROWS]),
        ("Account,123\nA,B,C\nx,1,2\ny,3,4", ["Account; 123", "A: x; B: 1; C: 2", "A: y; B: 3; C: 4"]),
        ("Item,Cost\nTea,3,hot\nCake", ["Item: Tea; Cost: 3; hot", "Item: Cake"]),
        ("Item,Cost,Note\nTea,3,\nCake,4,", [*ROWS, "Note"]),
        ("Tea,3\nCake,4", ["Tea; 3", "Cake; 4"]),
        ("Region,2025,2026\nNorth,5,6", ["Region: North; 2025: 5; 2026: 6"]),
        ("email\na@example.org", ["email: a@example.org"]),
        ("Item,Cost\n,EUR\nTea,3", ["Item: Tea; Cost (EUR): 3"]),
        ("Item,Cost\nTea,n/a\nCake,4", ["Item: Tea; Cost: n/a", ROWS[1]]),
        ("Item,Cost\nTea,3\nCake,4\n\nStaff\nName,Age\nAna,30", [*ROWS, "Staff", "Name: Ana; Age: 30"]),
        ("Item,Cost\nTea,3\nCake,4\n\nName,Role\nAna,Cook", [*ROWS, "Name: Ana; Role: Cook"]),
        ("A,B\nw,x\n\ny,z\nu,v", ["A: w; B: x", "A: y; B: z", "A: u; B: v"]),
        ("A,B,C\nw,x,y\n\ny,z,\nu,v,", ["A: w; B: x; C: y", "A: y; B: z", "A: u; B: v"]),
        (
            ",Q1,,Q2,\nTeam,Plan,Actual,Plan,Actual\nOps,1,2,3,4",
            ["Team: Ops; Q1 Plan: 1; Q1 Actual: 2; Q2 Plan: 3; Q2 Actual: 4"],
        ),
    ],
)
def test_headers(text, expected):
    assert lines(text, "a.csv") == expected


def test_a_windows_file_whose_only_accent_is_a_currency():
    assert lines("item;price\ntea;3 €\ncake;4 €\n".encode("cp1252"), "a.csv")[0] == "item: tea; price: 3 €"


def test_every_part_of_a_long_row_has_its_key_and_column():
    passages = read(f"ticket,log\n101,{'It ran well. ' * 300}\n", "a.csv").passages
    assert all(passage.text.startswith("ticket: 101; log: It ran") for passage in passages)
    assert all(count_pieces(passage.text) <= PASSAGE_PIECES for passage in passages)
    assert sum(passage.text.count("It ran well.") for passage in passages) == 300


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.sampled_from(["", "", "name", "name:", "7", "$"]), max_size=5), max_size=9))
def test_no_cell_is_lost_whatever_the_shape(shape):
    rows = [
        [f"{r}{c}{r}{cell}" if cell not in ("", "$") else cell for c, cell in enumerate(row)]
        for r, row in enumerate(shape)
    ]
    text = plain_text(table_blocks(rows))
    assert [cell for row in rows for cell in row if cell not in text] == []


def test_json_records_keep_their_paths_and_spelling():
    text = '{"shop": {"name": "Café"}, "items": [{"n": "Tea", "cost": 3.50, "tags": ["a", "b"]},], // hot\n}'
    assert lines(text, "a.json") == [
        "shop.name: Café",
        "items.n: Tea; items.cost: 3.50; items.tags: a, b",
        "// hot",
    ]


@pytest.mark.parametrize(
    "text",
    ['{"Item": "Tea", "Cost": 3}\n\n{"Item": "Cake", "Cost": 4}', '[["Item","Cost"],["Tea",3],["Cake",4]]'],
)
def test_json_lines_and_json_tables(text):
    assert lines(text, "a.json") == ROWS


def test_json_escapes_are_cleaned_and_repeated_keys_kept():
    assert lines(r'{"a": "x\u0000\ud800", "a": "http://y"}', "a.json") == ["a: x\ufffd; a: http://y"]
