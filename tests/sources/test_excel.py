from datetime import date, datetime

import openpyxl
import pytest
import xlsxwriter


@pytest.fixture
def book(tmp_path):
    def save(**sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for name, rows in sheets.items():
            sheet = workbook.create_sheet(name)
            for row in rows:
                sheet.append(row)
        workbook.save(tmp_path / "d.xlsx")
        return "d.xlsx"

    return save


def test_the_sheet_and_the_header_are_those_with_the_columns(read, book):
    rows = [[], [None, "Report"], [None, "Y", "p"], [None, 1, 2], [], [None, 3, 4]]
    name = book(Blank=[], Notes=[["Read me"]], Data=rows)
    assert read.file(name) == [(1, 2), (3, 4)]
    assert list(read.open(name).schema) == ["Y", "p"]


def test_true_numbers_keep_their_digits_beside_text(read, book):
    rows = [["y", "p"], [1.125, "1.250"], [1.234567890123e-7, "2,5"]]
    assert read.file(book(S=rows)) == [(1.125, 1250), (1.234567890123e-7, 2.5)]


def test_cells_as_text_and_as_times(read, book):
    rows = [["k", "t"], [123, datetime(2025, 1, 2, 3, 4)], [date(2025, 1, 2), "17/03/2025"]]
    assert read.file(book(S=rows), {"k": "text", "t": "time"}) == [
        ("123", datetime(2025, 1, 2, 3, 4)),
        ("2025-01-02", datetime(2025, 3, 17)),
    ]


@pytest.mark.parametrize(
    ("cell", "shown"),
    [("#DIV/0!", "#DIV/0!"), ("=1+1", "=1+1 (a formula with no saved value)"), (True, "true")],
)
def test_a_cell_with_no_number_is_not_missing(read, refusal, book, cell, shown):
    name = book(S=[[], [None, "y", "p"], [None, 1, "#N/A"], [None, cell, cell]])
    assert refusal(read.file, name).startswith(
        f"d.xlsx, sheet 'S', row 4: column 'y' has {shown!r}"
    )


def test_a_formula_counts_only_with_its_saved_value(read, refusal, tmp_path):
    for name, saved in (("saved.xlsx", 2), ("unsaved.xlsx", 0)):
        with xlsxwriter.Workbook(tmp_path / name) as workbook:
            sheet = workbook.add_worksheet()
            sheet.write_row(0, 0, ["y", "p"])
            sheet.write(1, 0, 1)
            sheet.write_formula(1, 1, "=A2*2", None, saved)
    assert read.file("saved.xlsx") == [(1, 2)]
    assert "no saved value" in refusal(read.file, "unsaved.xlsx")
    assert "no saved value" in refusal(read.file, "unsaved.xlsx", {"p": "text"})


def test_a_total_of_unsaved_formulas_is_left_out(read, book):
    rows = [["k", "c", "y", "p"], ["a", "x", 1, 2], ["Total", None, "=SUM(C2)", "=SUM(D2)"]]
    assert read.file(book(S=rows)) == [(1, 2)]


def test_two_sheets_need_a_choice(read, refusal, book):
    name = book(Old=[["y", "p"], [1, 2]], New=[["y", "p"], [3, 4]])
    assert read.file(name, sheet="new") == [(3, 4)]
    assert refusal(read.file, name) == (
        "d.xlsx has the spec's columns on several sheets: 'Old', 'New'. Choose one with `sheet`."
    )
    assert refusal(read.file, name, sheet="Nev") == "d.xlsx has no sheet 'Nev'. Did you mean 'New'?"


def test_text_under_an_excel_name(read):
    assert read.file(read.write("d.xls", "y\tp\n1\t2\n")) == [(1, 2)]
