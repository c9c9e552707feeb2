"""Rows of a report that are plainly not data: empty ones, repeated headers and closing prose."""

import re
from collections.abc import Callable, Sequence

import polars as pl

from evalspec.errors import DataError
from evalspec.sources.piece import key
from evalspec.sources.table import ROW
from evalspec.spec.base import fold

# Several words, a comment, a code fence, `Source: x`, `(12 rows)`, or a Chinese full stop.
_PROSE = re.compile(r"(\S+\s+){3}\S|#\s|```|\D+[:\uff1a]\s*\S|\(?\d+ (rows?|records?)\b|.*\u3002")


def is_blank(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column.is_null()
    # Spaces sort first, so the least cell shows at little cost that none is only spaces.
    if str(column.to_frame().lazy().min().collect().item())[:1].strip():
        return column.is_null()
    return (column.str.strip_chars() == "").fill_null(True)


def tidy(
    frame: pl.DataFrame, names: Sequence[str], place: Callable[[int], str]
) -> tuple[pl.DataFrame, list[str]]:
    """The rows that may be data, and notes on the others."""
    if empty := _empty_rows(frame, len(names)):
        frame = frame.filter(~pl.col(ROW).is_in(empty))
    notes = []
    if headers := _repeated_headers(frame, names, place):
        frame = frame.filter(~pl.col(ROW).is_in(headers))
        notes.append(left_out(place(headers[0]), "a repeat of the header", len(headers)))
    end = len(frame)
    while end > 1 and len(names) > 1 and _is_prose(frame, end - 1, len(names)):
        end -= 1
    if end < len(frame):
        notes.append(left_out(place(frame[ROW][end]), "a line of prose", len(frame) - end))
    return frame.head(end), notes


def left_out(place: str, what: str, count: int) -> str:
    more = f", as were {count - 1:,} more" if count > 1 else ""
    return f"{place} was left out as {what}{more}."


def _empty_rows(frame: pl.DataFrame, width: int) -> list[int]:

    def effort(name: str) -> tuple[int, bool]:
        return frame[name].null_count(), frame[name].dtype == pl.String

    # The fullest column goes first, and usually leaves nothing for the others to look at.
    for name in sorted(map(key, range(width)), key=effort):
        blank = is_blank(frame[name])
        if not blank.any():
            return []
        frame = frame.filter(blank)
    return frame[ROW].to_list()


def _repeated_headers(
    frame: pl.DataFrame, names: Sequence[str], place: Callable[[int], str]
) -> list[int]:
    named = [i for i, name in enumerate(names) if name.strip()]
    if len(named) < 2 or pl.Float64 in frame.dtypes:
        return []
    header = [fold(names[i]) for i in named]
    found = frame[key(named[0])].is_in([names[i] for i in named])
    rows = []
    for row, *cells in frame.filter(found).select(ROW, *map(key, named)).iter_rows():
        folded = [fold(cell or "") for cell in cells]
        if folded == header:
            rows.append(row)
        elif sorted(folded) == sorted(header):
            raise DataError(
                f"{place(row)} is a second header, with the columns in another order. "
                "Save each table as a file of its own, and list them all in `path`."
            )
    return rows


def _is_prose(frame: pl.DataFrame, at: int, width: int) -> bool:
    cells = {key(i): frame[key(i)][at] for i in range(width)}
    filled = [(name, str(cell).strip()) for name, cell in cells.items() if cell is not None]
    filled = [(name, text) for name, text in filled if text]
    if len(filled) != 1:
        return False
    name, text = filled[0]
    # Text that starts a cell above it is a row's label, or what is left of a cut-off row.
    return bool(_PROSE.match(text)) and not frame[name].head(at).str.starts_with(text).any()
