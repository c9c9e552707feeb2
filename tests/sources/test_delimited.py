import csv
import gzip
import io
from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from evalspec.errors import DataError
from evalspec.spec.source import Source

TWO_ROWS = [(1, 2.5), (3, 4)]


@pytest.mark.parametrize(
    "content",
    [
        "y,p\n1,2.5\n3,4",
        "\ufeffy,p\r\n1,2.5\r\n3,4\r\n",
        "y,p\r1,2.5\r3,4\r",
        "sep=;\ny;p\n1;2,5\n3;4\n",
        "Report, final\n\n# by: me\n Y |P \n1|2.5\n\n  \n|\n3|4\n\n",
        "y,p,\n1,2.5\n3,4\n",
        "y\tp\n1\t2.5\t\n3\t4\t\n",
        'k, y, p\n"a", 1, "2.5"\n "b, c", 3, 4\n',
        'k,y,p\n12" pipe,1,2.5\nb,3,4\n',
        'y,p,k\n1,2.5,"a\nb"\n3,4,\n',
        'y,p,k\n1,2.5,"a,b"\n\n3,4,\n',
        '"two\nlines",y,p\n\na,1,2.5\nb,3,4\n',
        "y,p\n1,2.5\ny,p\n3,4\n",
        pytest.param("note\n" * 300 + "y,p\n1,2.5\n3,4\n", id="long preamble"),
    ],
)
def test_dialects_read_alike(read, content):
    assert read.csv(content) == TWO_ROWS


@pytest.mark.parametrize(
    ("content", "start"),
    [
        ("y,p,k\n1,2,a\n3,4\n5,6,b\n", "d.csv:3 has 2 cells where the table has 3."),
        ('y,p,k\n1,2,"a,b"\n3,4\n', "d.csv:3 has 2 cells where the table has 3."),
        ('y,p,k\n1,2,"a\nb"\n3,4\n', "d.csv:4 has 2 cells where the table has 3."),
        ("y,p,k\n1,2,\n1,253,4,\n5,6,\n", "d.csv:3 has 4 cells where the table has 3."),
        ("y,p,k\n1,2\n3,4,5,6\n", "d.csv:3 has 4 cells where the table has 3."),
        ("y,p\n1,2,\n1,253,4\n5,6,\n", "d.csv:3 has 3 cells where the table has 2."),
        ("k,y,p\nThe Old Mill Road Shop,1,2\nThe Old Mill Ro", "d.csv:3 has 1 cell where"),
        ('k,y,p\na,1,2\n"b,3,4\nc,5,6\n', "d.csv:3 has a quote that is not closed"),
        ('y,p\n"1","2"\n"3","45', "d.csv:3 has a quote that is not closed"),
        ('Title\n\nk,y,p\n"a\nb",1,2\n\nc,x,4\n', "d.csv:7: column 'y' has 'x', which is not"),
        ("y,p,p\n1,2,3\n", "d.csv has 2 columns named 'p'."),
        ("y,p\n1,2\np,y\n3,4\n", "d.csv:3 is a second header"),
        ("1,2\ny,p\n3,4\n", "d.csv:1 looks like data"),
        ("", "d.csv is empty."),
        ("\n ,\n", "d.csv is empty."),
        (b"k,y,p\na,1,2\n\xe9,3,4\n", "d.csv:3 is not UTF-8 text. Give the file's `encoding`"),
        ("y,p\n1,2\n".encode("utf-16-le"), "d.csv:1 is not UTF-8 text."),
    ],
)
def test_broken_files_are_refused_with_their_line(read, refusal, content, start):
    assert refusal(read.csv, content).startswith(start)


@pytest.mark.parametrize(
    ("line", "start"),
    [
        (b"a,1", " has 2 cells"),
        (b"a,1,2,3", " has 4 cells"),
        (b"a,1,inf", ": column 'p' has 'inf'"),
        (b"\xe9,1,2", " is not UTF-8"),
    ],
)
def test_a_fault_is_found_far_down(read, refusal, line, start):
    content = b"k,y,p\n" + b"a,1,2\n" * 20_000 + line + b"\na,1,2\n"
    assert refusal(read.csv, content).startswith(f"d.csv:20002{start}")


def test_types_may_change_far_down(read):
    content = "k,y,p\n" + "123,1,2\n" * 100_001 + "00123,0.4,NA\n"
    rows = read.csv(content, {"k": "text", "y": "number", "p": "number"})
    assert rows[-1] == ("00123", 0.4, None)


def test_an_unused_header_may_repeat(read):
    assert read.csv("y,p,k,k\n1,2,a,b\n") == [(1, 2)]


def test_a_header_alone_gives_no_rows(read):
    assert read.csv("t,y\n", {"t": "time", "y": "number"}) == []


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8"])
def test_a_declared_encoding_and_gzip(read, encoding):
    name = read.write("d.csv.gz", gzip.compress("Größe\ty\nKöln\t1\n".encode(encoding)))
    assert read.file(name, {"Größe": "text"}, encoding=encoding) == [("Köln",)]


def test_accents_are_composed(read):
    assert read.column(["e\u0301", "é"], "text") == ["é", "é"]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("Report;;\n;;\nk;y;p\na;1,5;2,5\nb;3,5;4,5\n", ["k", "y", "p"]),
        ('"k","y|z"\n"a","1"\n', ["k", "y|z"]),
        (",y,p\n0,1,2\n1,3,4\n", ["y", "p"]),
        ("y\n1\n2\n", ["y"]),
    ],
)
def test_a_header_is_found_with_no_names_to_go_by(read, content, names):
    assert list(read.open(read.write("d.csv", content)).schema) == names


def test_a_misspelt_name_still_opens_the_nearest_header(read):
    table = read.open(read.write("d.csv", "Units\nunits;forecast\n1;2\n"), ["units", "forcast"])
    assert list(table.schema) == ["units", "forecast"]


@pytest.mark.parametrize(
    "option",
    [
        {"encoding": "ansi-ish"},
        {"encoding": "zip"},
        {"delimiter": ";;"},
        {"date_format": "dd/mm/yyyy"},
        {"date_format": "%d/%d/%Y"},
        {"null_values": "-", "zero_values": "-"},
    ],
)
def test_options_are_checked_with_the_spec(option):
    with pytest.raises(ValidationError):
        Source(path="d.csv", **option)


def test_a_tab_may_be_spelt_out():
    assert {Source(path="d", delimiter=word).delimiter for word in ("tab", r"\t")} == {"\t"}


TABLES = st.lists(
    st.tuples(
        st.dates(date(1990, 1, 1), date(2050, 1, 1)),
        st.text('ab0é字 ,;|"\n', min_size=1, max_size=6).map(lambda text: f"x{text}x"),
        st.integers(-(10**9), 10**9).map(lambda cents: cents / 100),
    ),
    max_size=5,
)


@settings(derandomize=True, deadline=None, max_examples=120, database=None)
@given(
    rows=TABLES,
    delimiter=st.sampled_from(",;\t|"),
    newline=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    top=st.sampled_from(["", "\ufeff", "Report\n\n", "# Source: planning\n"]),
    marks=st.sampled_from([("", "."), ("", ","), (",", "."), (".", ","), ("\u202f", ",")]),
    money=st.sampled_from(["{}", "${}", "{} €"]),
    dates=st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%Y%m%d"]),
)
def test_any_dialect_reads_back_the_same(
    read_many, rows, delimiter, newline, quoting, top, marks, money, dates
):
    rows = [*rows, (date(2025, 3, 17), "last", 1234.5)]
    marks = str.maketrans({",": marks[0], ".": marks[1]})
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=newline, quoting=quoting)
    writer.writerow(["T", "k", "y "])
    for day, name, number in rows:
        writer.writerow([f"{day:{dates}}", name, money.format(f"{number:,.2f}".translate(marks))])
    assert read_many.csv(top + text.getvalue(), {"t": "time", "k": "text", "y": "number"}) == rows


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.lists(st.sampled_from([*'12,,;"\n\n\r .-', "Total", "y", "p"]), max_size=25))
def test_any_body_is_read_or_refused(read_many, parts):
    with suppress(DataError):
        read_many.csv("y,p\n" + "".join(parts))
