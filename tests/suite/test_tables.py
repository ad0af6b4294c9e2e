"""Where the table reader guesses, it says so."""

import pytest

from storygate.suite.records import placed_records

HEADER, ROWS = "id,hero,minutes\n", "a,rabbit,1\nb,otter,2\n"


def read(text):
    notices = []
    records = [record for _, record in placed_records("c.csv", text.encode(), notices)]
    return records, " ".join(notice.message for notice in notices)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("My cases\n\n" + HEADER + ROWS, "line 3 was taken as the header"),
        (HEADER + ROWS + "Total,,3", "line 4 (Total, 3) looks like a row of totals"),
        (HEADER + ROWS + "Grand Total:,2 cases,=SUM(C2:C3)", "totals"),
        (HEADER + ROWS + "Yhteensä,,3", "totals"),
        (HEADER + ROWS + ",,3", "totals"),
        (HEADER + ROWS + "Totals for May,all heroes,3", "totals"),
        (HEADER + "code,animal,min\n" + ROWS, "units"),
        (HEADER + "a,rabbit,1\nSubtotal,,1\nb,otter,2", "line 3"),
        (HEADER + ",,min\n" + ROWS, "line 2 (min) looks like a row of units"),
        (HEADER + "-,(name),[min]\n" + ROWS, "units"),
    ],
)
def test_a_guess_is_told(text, told):
    assert told in read(text)[1]


@pytest.mark.parametrize("rows", [ROWS, ROWS + "c,mole,3", ROWS + "total,mole,4", ROWS + "c,,7", "c,mole,n/a\n" + ROWS])
def test_an_ordinary_table_needs_no_word(rows):
    assert read(HEADER + rows)[1] == ""


def test_spaces_belong_to_a_value_unless_the_header_has_them_too():
    assert read("id,code\na,  x = 1 \n")[0] == [{"id": "a", "code": "  x = 1 "}]
    assert read("id , code\na  , x = 1 \n")[0] == [{"id": "a", "code": "x = 1"}]


def test_a_separator_in_a_title_or_a_quoted_name_decides_nothing():
    records, _ = read('Cases; draft\nBy support\nMay\n\nid,"hero, or foe"\na, x\nb,y')
    assert records == [{"id": "a", "hero, or foe": " x"}, {"id": "b", "hero, or foe": "y"}]


@pytest.mark.parametrize(("header", "end"), [("Question text", "\n"), ("ask\n", "\n"), ("Ask", "\n\n")])
def test_no_row_of_a_single_column_is_taken_for_its_header(header, end):
    values = ["a; b", "otter", "x|y", "x|y", "heron", "mole"]
    assert read(end.join([header, *values])) == ([{header.strip(): value} for value in values], "")


def test_a_title_as_wide_as_the_table():
    assert read("Exported;2024-01-01\n\nAsk me;hero\nwhy, then;otter")[0] == [{"Ask me": "why, then", "hero": "otter"}]
