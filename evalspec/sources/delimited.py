"""CSV and its kin.

Polars reads a regular file. It pads short rows and names no line, so whatever it refuses is read
again by Python's `csv`, which is slower, takes more dialects and knows where it is.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import polars as pl

from evalspec.errors import DataError
from evalspec.sources.clutter import tidy
from evalspec.sources.header import Grid, Header, find_header, refuse_data_above, usual_width
from evalspec.sources.paths import File
from evalspec.sources.piece import NUMERIC, Cells, Piece, Wanted, key
from evalspec.sources.survey import Survey
from evalspec.sources.table import ROW, Expected
from evalspec.sources.text import TextFile
from evalspec.spec.base import fold
from evalspec.spec.source import Source

_DELIMITERS = "\t;|,"  # In a tie the comma loses, as it also stands in numbers and prose.
_HEADS = (100, 5000)  # Lines that are searched for the header: few, and then many.
_BATCH = 100_000
_WIDTH = "width"  # Cells in the row, where that may be too few.

Record = tuple[int, list[str]]  # The line that it starts on, and its cells.


def open_delimited(file: File, source: Source, expected: Expected) -> Piece:
    text = TextFile(file, source.encoding)
    for size in _HEADS:
        with text.open() as stream:
            lines = list(islice(stream, size))
        delimiter, records, header = _sniff(text, lines, source, expected)
        complete = header.required == len(set(map(fold, expected.required)))
        if len(lines) < size or (complete and header.at < size // 2):
            break
    grid = [cells for _, cells in records]
    if not complete and "\0" in "".join(lines[:2]):
        raise text.misencoded(1)
    refuse_data_above(grid, header.at, lambda at: f"{file.label}:{records[at][0]}")
    names = grid[header.at]
    width = _width(names, grid[header.at + 1 :])
    # With no row in the head, the body starts after the header and its own line breaks.
    end = records[header.at][0] + len(re.findall(r"\r\n?|\n", "".join(names)))
    rows = [(line, cells) for line, cells in records[header.at + 1 :] if "".join(cells).strip()]
    start = rows[0][0] if rows else end + 1
    irregular = re.search(rf'\r(?!\n)|{re.escape(delimiter)} +"', "".join(lines))
    # Only a comma-separated file has a decimal mark before its numbers are seen.
    pointed = delimiter == "," and source.decimal != ","
    plain = _plain_columns([cells for _, cells in rows]) if pointed else set()
    regular = delimiter.isascii() and not irregular
    body = _Body(text, delimiter, names[:width], width, start, regular, plain)
    return Piece(file.label, body.names, [pl.String()] * len(body.names), body.load)


def _sniff(
    text: TextFile, lines: list[str], source: Source, expected: Expected
) -> tuple[str, list[Record], Header]:
    declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', lines[0], re.IGNORECASE) if lines else None
    head = "".join(lines)
    present = "".join(delimiter for delimiter in _DELIMITERS if delimiter in head)
    candidates = []
    for delimiter in source.delimiter or (declared[1] if declared else present or ","):
        records: list[Record] = []
        with suppress(csv.Error):  # Reading the body reports it.
            records.extend(_records(lines, delimiter, 2 if declared else 1, strict=False))
        if header := find_header([cells for _, cells in records], expected):
            candidates.append((delimiter, records, header))
    if not candidates:
        raise DataError(f"{text.file.label} is empty. Export it again.")
    return max(candidates, key=lambda candidate: candidate[2][:3])


def _records(lines: Iterable[str], delimiter: str, start: int, strict: bool) -> Iterator[Record]:
    rest = islice(lines, start - 1, None)
    reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = start
    try:
        for cells in reader:
            yield line, cells
            line = start + reader.line_num
    except csv.Error as error:
        raise csv.Error(line) from error


def _plain_columns(rows: Grid) -> set[int]:
    columns = enumerate(zip(*rows, strict=False))
    return {i for i, cells in columns if re.fullmatch("[0-9.eE+-]*", "".join(cells))}


def _width(names: list[str], rows: Grid) -> int:
    """Some exports end the header with a delimiter and not the rows, or the other way round."""
    usual = usual_width(rows)
    if usual < len(names):
        return usual if usual and not "".join(names[usual:]).strip() else len(names)
    spare = [any(map(str.strip, row[len(names) :])) for row in rows if len(row) == usual]
    if sum(spare) * 2 > len(spare) or any(len(row) == len(names) and row[-1] for row in rows):
        return len(names)
    return usual


@dataclass(frozen=True)
class _Body:
    text: TextFile
    delimiter: str
    names: list[str]
    width: int  # Cells in a row. Those beyond the names must be empty.
    start: int  # The line of the first row.
    regular: bool
    plain: set[int]  # The columns that start with bare numbers.

    def load(self, wanted: Wanted) -> Cells:
        content = Survey(self.text.utf8(), self.start) if self.regular else None
        frame = None
        # Polars may panic on a last quote that is open, or drop a digit after it.
        if content and not content.ends_in_open_quote:
            numbers = {position for position, kinds in wanted.items() if kinds & NUMERIC}
            if numbers and all(i in self.plain and wanted[i] == {"number"} for i in numbers):
                frame = self._read_quickly(content, numbers)
            if frame is None:
                frame = self._read_quickly(content, set())
        if frame is None:
            frame = self._read_carefully()
        frame, notes = tidy(frame, self.names, self._place)
        if _WIDTH in frame.columns:
            if len(short := frame.filter(pl.col(_WIDTH) < self.width)):
                raise self._ragged(short[ROW][0], short[_WIDTH][0])
            frame = frame.drop(_WIDTH)
        decimal = "." if self.delimiter == "," else None
        is_ascii = bool(content and content.is_ascii)
        return Cells(frame, self._place, decimal, is_report=True, is_ascii=is_ascii, notes=notes)

    def _place(self, line: int) -> str:
        return f"{self.text.file.label}:{line}"

    @property
    def _schema(self) -> dict[str, pl.DataType]:
        return {key(position): pl.String() for position in range(self.width)}

    def _read_quickly(self, content: Survey, numbers: set[int]) -> pl.DataFrame | None:
        """None unless the rows are regular, and `numbers` hold only bare, finite numbers."""
        try:
            # Every column is read: only then does Polars notice a row with too many cells.
            frame = pl.read_csv(
                content.data,
                has_header=False,
                separator=self.delimiter,
                skip_lines=self.start - 1,
                schema=self._schema | {key(position): pl.Float64() for position in numbers},
                glob=False,
            )
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            return None
        if any(column.count() for column in frame[:, len(self.names) :]):
            return None
        if numbers and not all(frame.select(pl.col(pl.Float64).is_finite().all()).row(0)):
            return None
        return self._numbered(frame, content)

    def _numbered(self, frame: pl.DataFrame, content: Survey) -> pl.DataFrame | None:
        """With each row's line, and its true width if it may have been padded."""
        lines = pl.int_range(self.start, self.start + len(frame), eager=True).alias(ROW)
        maybe_short = frame[key(self.width - 1)].has_nulls()
        if content.has_quotes and content.lines() != len(frame):
            in_cells = pl.col(pl.String).str.count_matches("\n", literal=True).cast(pl.Int64)
            breaks = frame.select(pl.sum_horizontal(in_cells, lines * 0)).to_series()
            return None if maybe_short else frame.with_columns(lines + breaks.cum_sum() - breaks)
        # No row is too long, so none is too short if the count of delimiters is right.
        full = len(frame) * (self.width - 1)
        if not maybe_short or (not content.has_quotes and content.count(self.delimiter) == full):
            return frame.with_columns(lines)
        widths = content.widths(self.delimiter).alias(_WIDTH)
        return frame.with_columns(lines, widths) if len(widths) == len(frame) else None

    def _read_carefully(self) -> pl.DataFrame:
        schema = {ROW: pl.Int64(), _WIDTH: pl.Int64(), **self._schema}
        batches = [pl.DataFrame(schema=schema)]
        with self.text.open() as stream:
            rows = map(self._row, _records(stream, self.delimiter, self.start, strict=True))
            try:
                while batch := list(islice(rows, _BATCH)):
                    batches.append(pl.DataFrame(batch, schema, orient="row"))
            except csv.Error as error:
                raise DataError(
                    f"{self._place(error.args[0])} has a quote that is not closed at the end of "
                    'its cell. Close it, and write a quote inside a quoted cell twice ("").'
                ) from error
        return pl.concat(batches)

    def _row(self, record: Record) -> list[int | str | None]:
        line, cells = record
        too_long = len(cells) > self.width and "".join(cells).strip()
        if too_long or "".join(cells[len(self.names) :]).strip():
            raise self._ragged(line, len(cells))
        padding = [None] * (self.width - len(cells))  # Refused later, unless it is not data.
        return [line, len(cells), *(cell or None for cell in cells[: self.width]), *padding]

    def _ragged(self, line: int, cells: int) -> DataError:
        is_short = cells < self.width
        advice = (
            "Complete it or delete it; if the file was cut off, export it again."
            if is_short
            else f"Put quotes round any cell that holds {self.delimiter!r}, or check `delimiter`."
        )
        wanted = self.width if is_short else len(self.names)
        plural = "" if cells == 1 else "s"
        return DataError(
            f"{self._place(line)} has {cells} cell{plural} where the table has {wanted}. {advice}"
        )
