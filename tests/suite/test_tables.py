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
        (HEADER + "a,rabbit,1\nSubtotal,,1\nb,otter,2", "line 3"),
        (HEADER + ",,min\n" + ROWS, "line 2 (min) looks like a row of units"),
        (HEADER + "-,(name),[min]\n" + ROWS, "units"),
    ],
)
def test_a_guess_is_told(text, told):
    assert told in read(text)[1]


@pytest.mark.parametrize("more", ["", "c,mole,3", "total,mole,3", "c,,7"])
def test_an_ordinary_table_needs_no_word(more):
    assert read(HEADER + ROWS + more)[1] == ""


def test_spaces_belong_to_a_value_unless_the_header_has_them_too():
    assert read("id,code\na,  x = 1 \n")[0] == [{"id": "a", "code": "  x = 1 "}]
    assert read("id , code\na  , x = 1 \n")[0] == [{"id": "a", "code": "x = 1"}]
