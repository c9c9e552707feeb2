"""CSV and its kin.

Polars reads a regular file. It pads short rows and names no line, so whatever it refuses is read
again by Python's `csv`, which is slower, takes more dialects and knows where it is.
"""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import polars as pl

from evalspec.errors import DataError
from evalspec.sources.clutter import tidy
from evalspec.sources.header import Grid, Header, find_header, refuse_data_above, usual_width
from evalspec.sources.paths import File
from evalspec.sources.piece import Cells, Piece, key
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
    after = records[header.at + 1 :]
    # A header's line breaks are its only ones if no record follows it in the head.
    end = records[header.at][0] + len(re.findall(r"\r\n?|\n", "".join(names)))
    start = next((line for line, cells in after if "".join(cells).strip()), end + 1)
    regular = delimiter.isascii() and not re.search(
        rf'\r(?!\n)|{re.escape(delimiter)} +"', "".join(lines)
    )
    body = _Body(text, delimiter, names[:width], width, start, regular)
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


def _width(names: list[str], rows: Grid) -> int:
    """Some exports end the header with a delimiter and not the rows, or the other way round."""
    usual = usual_width(rows)
    if usual < len(names):
        return usual if usual and not "".join(names[usual:]).strip() else len(names)
    spare = "".join(cell for row in rows if len(row) == usual for cell in row[len(names) :])
    if spare.strip() or any(len(row) == len(names) and row[-1].strip() for row in rows):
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

    def load(self, _used: Collection[int], _numbers: Collection[int]) -> Cells:
        frame = self._read_quickly() if self.regular else None
        if frame is None:
            frame = self._read_carefully()
        frame, notes = tidy(frame, self.names, self._place)
        if _WIDTH in frame.columns:
            if len(short := frame.filter(pl.col(_WIDTH) < self.width)):
                raise self._ragged(short[ROW][0], short[_WIDTH][0])
            frame = frame.drop(_WIDTH)
        decimal = "." if self.delimiter == "," else None
        return Cells(frame, self._place, decimal, is_report=True, notes=notes)

    def _place(self, line: int) -> str:
        return f"{self.text.file.label}:{line}"

    @property
    def _schema(self) -> dict[str, pl.DataType]:
        return {key(position): pl.String() for position in range(self.width)}

    def _read_quickly(self) -> pl.DataFrame | None:
        content = self.text.utf8()
        try:
            # Every column is read: only then does Polars notice a row with too many cells.
            frame = pl.read_csv(
                content,
                has_header=False,
                separator=self.delimiter,
                skip_lines=self.start - 1,
                schema=self._schema,
                glob=False,
            )
        except (pl.exceptions.PolarsError, OSError):
            return None
        if any(column.count() for column in frame[:, len(self.names) :]):
            return None
        lines = pl.int_range(self.start, self.start + len(frame), eager=True)
        if _has_quotes(content):
            breaks = frame.select(pl.sum_horizontal(map(_line_breaks, frame))).to_series()
            if breaks.sum():
                if frame[:, -1].has_nulls():
                    return None
                lines += breaks.cum_sum() - breaks
        frame = frame.with_columns(lines.alias(ROW))
        if frame[key(self.width - 1)].has_nulls():  # An empty cell, or a short row's padding.
            widths = self._count_cells(content)
            return frame.with_columns(widths) if len(widths) == len(frame) else None
        return frame

    def _count_cells(self, content: Path | bytes) -> pl.Series:
        line = pl.first()
        if _has_quotes(content):
            line = line.str.replace_all('"[^"]*"', "")
        cells = line.str.count_matches(self.delimiter, literal=True) + 1
        lines = pl.scan_lines(content, glob=False).select(cells.alias(_WIDTH))
        return lines.collect().to_series().slice(self.start - 1)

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


def _has_quotes(content: Path | bytes) -> bool:
    if isinstance(content, bytes):
        return b'"' in content
    with content.open("rb") as stream:
        return any(b'"' in block for block in iter(lambda: stream.read(1 << 18), b""))


def _line_breaks(column: pl.Series) -> pl.Expr:
    if not column.str.contains("\n", literal=True).any():
        return pl.lit(0, pl.Int64).alias(column.name)
    return pl.col(column.name).str.count_matches("\n", literal=True).cast(pl.Int64)
