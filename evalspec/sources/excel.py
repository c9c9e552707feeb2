"""Excel workbooks."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import fastexcel
import polars as pl

from evalspec.errors import DataError, suggest
from evalspec.sources.clutter import tidy
from evalspec.sources.excel_errors import FAILURES, UNSAVED, valueless_cells
from evalspec.sources.header import Grid, Header, find_header, refuse_data_above
from evalspec.sources.paths import File, reading
from evalspec.sources.piece import NUMERIC, Cells, Piece, Wanted, key
from evalspec.sources.table import ROW, Expected, find_column
from evalspec.spec.source import Source

_HEAD = 200  # Rows that are searched for the header.
_WHAT = "an Excel workbook"


def open_workbook(file: File, source: Source, expected: Expected) -> Piece:
    with reading(file.label, _WHAT, *FAILURES):
        book = fastexcel.read_excel(file.path.read_bytes())
        names = find_column(source.sheet, book.sheet_names) if source.sheet else book.sheet_names
        if source.sheet and not names:
            raise DataError(
                f"{file.label} has no sheet {source.sheet!r}. "
                f"{suggest(source.sheet, book.sheet_names)}"
            )
        sheets = [sheet for name in names if (sheet := _open_sheet(file, book, name, expected))]
    if not sheets:
        where = f"Sheet {names[0]!r} of {file.label}" if source.sheet else file.label
        raise DataError(f"{where} is empty. Export it again.")
    best = max(sheets, key=lambda sheet: sheet.rank)
    rivals = [repr(sheet.name) for sheet in sheets if sheet.rank[:3] == best.rank[:3]]
    if len(rivals) > 1 and any(best.rank[:2]) and best.header.required >= len(expected.required):
        raise DataError(
            f"{file.label} has the spec's columns on several sheets: {', '.join(rivals)}. "
            "Choose one with `sheet`."
        )
    refuse_data_above(best.head, best.header.at, lambda at: best.place(at + 1))
    return Piece(file.label, best.names, [pl.String()] * len(best.names), best.load)


@dataclass(frozen=True)
class _Sheet:
    file: File
    book: fastexcel.ExcelReader
    name: str
    cells: fastexcel.ExcelSheet
    text: pl.DataFrame
    head: Grid
    header: Header

    @property
    def names(self) -> list[str]:
        return list(self.head[self.header.at])

    @property
    def rank(self) -> tuple[int, ...]:
        filled = sum(map(bool, self.names))
        visible = self.cells.visible == "visible"
        size = self.header.rows_below * filled
        return self.header.required, self.header.possible, visible, filled > 1, size

    def place(self, row: int) -> str:
        return f"{self.file.label}, sheet {self.name!r}, row {row}"

    def load(self, wanted: Wanted) -> Cells:
        numbers = [position for position, kinds in wanted.items() if kinds & NUMERIC]
        with reading(self.file.label, _WHAT, *FAILURES):
            frame = self._with_errors().with_columns(pl.int_range(1, pl.len() + 1).alias(ROW))
            frame, notes = tidy(frame.slice(self.header.at + 1), self.names, self.place)
            true = self._numbers(numbers, frame) if numbers else {}
        for name in map(key, (position for position, kinds in wanted.items() if kinds - NUMERIC)):
            if len(unsaved := frame.filter(pl.col(name).str.ends_with(UNSAVED))):
                raise DataError(
                    f"{self.place(unsaved[ROW][0])} has {unsaved[name][0]}. "
                    "Open the workbook in a spreadsheet and save it."
                )
        return Cells(frame, self.place, is_report=True, numbers=true, notes=notes)

    def _with_errors(self) -> pl.DataFrame:
        """The text, with errors and unsaved formulas where the library leaves nothing."""
        columns = [column.absolute_index for column in self.cells.selected_columns]
        found = valueless_cells(self.file, self.name, self.cells)
        text = self.text.with_columns(pl.all().str.strip_suffix(" 00:00:00"))
        height = max((row + 1 for cells in found.values() for row, _ in cells), default=0)
        text = pl.concat([text, text.clear(max(height - len(text), 0))])
        for position, column in enumerate(columns):
            if cells := dict(found.get(column, ())):
                patched = text[key(position)].scatter(list(cells), list(cells.values()))
                text = text.with_columns(patched)
        return text

    def _numbers(self, positions: Collection[int], frame: pl.DataFrame) -> dict[str, pl.Series]:
        # As text, a number keeps 9 decimals. As a float, the text 1.250 is taken for a number.
        # As a Boolean, text is null: that tells the two apart.
        floats, flags = (_load(self.book, self.name, kind)[1] for kind in ("float", "boolean"))
        rows = (frame[ROW] - 1).clip(0, len(floats) - 1)  # Only unsaved formulas lie beyond.
        numbers = {}
        for name in map(key, positions):
            is_number = frame[name].cast(pl.Float64, strict=False).is_not_null()
            is_number &= flags[name].gather(rows).is_not_null()
            numbers[name] = floats[name].gather(rows).set(~is_number, None)
        return numbers


def _open_sheet(
    file: File, book: fastexcel.ExcelReader, name: str, expected: Expected
) -> _Sheet | None:
    cells, text = _load(book, name, "string")
    dated = text.head(_HEAD).select(pl.all().str.strip_suffix(" 00:00:00").fill_null(""))
    head = dated.rows() if text.width else []
    header = find_header(head, expected)
    return _Sheet(file, book, name, cells, text, head, header) if header else None


def _load(
    book: fastexcel.ExcelReader, name: str, kind: Literal["string", "float", "boolean"]
) -> tuple[fastexcel.ExcelSheet, pl.DataFrame]:
    # With `skip_rows=0`, empty rows at the top are kept, so that rows have their own numbers.
    cells = book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind)
    frame = cells.to_polars()
    return cells, frame.rename({old: key(i) for i, old in enumerate(frame.columns)})
