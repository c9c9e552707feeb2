import pytest

TABLE = "k,store,y,p\na,N,10,11\nb,N,20,22\nc,S,40,44\n"
ROWS = [(10, 11), (20, 22), (40, 44)]


@pytest.mark.parametrize(
    "last", ["Total,,70,77", ",Grand Total:,70,77", "Summe,all,70,77", ",,70,77", "Total (3),,70,"]
)
def test_a_totals_row_is_left_out(read, last):
    assert read.csv(TABLE + last) == ROWS
    assert read.notes == ["d.csv:5 was left out as a totals row."]


def test_subtotals_and_a_total_on_top_are_left_out(read):
    body = "a,N,10,11\nb,N,20,22\n,N Total,30,33\nc,S,40,44\n,S Total,40,44\n"
    assert read.csv(f"k,store,y,p\nTotal,,70,77\n{body}") == ROWS
    assert read.notes == ["d.csv:2 was left out as a totals row, as were 2 more."]


def test_prose_below_a_total_is_left_out(read):
    assert read.csv(TABLE + "Total,,70,77\n\nSource: planning\n") == ROWS
    assert read.notes[0] == "d.csv:7 was left out as a line of prose."


@pytest.mark.parametrize("last", ["Total,,99,98", "Total,S,5,6", "d,S,70,77", "Total Care,S,70,77"])
def test_a_doubtful_row_is_refused(read, refusal, last):
    message = refusal(read.csv, TABLE + last)
    assert message.startswith("d.csv:5: ")
    assert "looks like a total of other rows. If it is one, delete it or drop it with" in message


@pytest.mark.parametrize(
    "content",
    [
        TABLE + "Total Care,S,5,6\n",
        TABLE + "d,,5,6\n",
        "y,p\n10,12\n20,18\n30,30\n",
        "y,p\n0,0\n0,0\n0,0\n0,0\n0,0\n",
        "k,y,p\nTotal,5,6\na,1,2\nTotal,7,8\na,3,4\n",
        "k,y,p\ntotal,1,1\ntotal,1,1\ntotal,2,2\n",
    ],
)
def test_data_is_not_taken_for_a_total(read, content):
    assert len(read.csv(content)) == content.count("\n") - 1
    assert read.notes == []
