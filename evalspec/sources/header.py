"""Which row is the header, among a file's first rows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from evalspec.errors import DataError
from evalspec.sources.table import Expected
from evalspec.spec.base import fold

Grid = Sequence[Sequence[str]]


class Header(NamedTuple):
    """A candidate. The greater of two, across delimiters or sheets, is the better."""

    required: int  # How many of these names it has.
    possible: int
    rows_below: int  # Those of the usual width, which matters when no name is known.
    at: int


def find_header(grid: Grid, expected: Expected) -> Header | None:
    """The first row with the required names, else the nearest thing. None if all are empty."""
    required, possible = ({fold(n) for n in ns} for ns in (expected.required, expected.possible))
    names = {i: cells for i, row in enumerate(grid) if (cells := set(map(fold, row)) - {""})}
    if not names:
        return None
    hits = {i: (len(cells & required), len(cells & possible)) for i, cells in names.items()}
    best = max(hits, key=lambda i: (hits[i], len(names[i])))
    width = usual_width(grid)
    if any(hits[best]):
        # A much narrower row, such as `Date:, 2025-01-06`, is a detail of the export.
        rivals = (i for i in hits if len(names[i]) * 2 > len(names[best]) and any(hits[i]))
        at = next(i for i in rivals if hits[i][0] == hits[best][0] and (required or i == best))
    else:
        at = _first_full_row(grid, width)
    is_split = len(grid[at]) > 1 and width > 1
    below = sum(len(row) == width for row in grid[at + 1 :]) + 1 if is_split else 0
    return Header(*hits[at], below, at)


def usual_width(grid: Grid) -> int:
    widths = Counter(len(row) for row in grid if _filled(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def refuse_data_above(grid: Grid, at: int, place: Callable[[int], str]) -> None:
    """Titles above the header are passed over, so none of them may look like the data."""
    first = next((_shape(row) for row in grid[at + 1 :] if _filled(row)), "")
    for i, row in enumerate(grid[:at]):
        shape = _shape(row)
        alike = first.startswith(shape) or shape.startswith(first)
        if first and alike and shape.count("9") > 1 and len(shape) * 2 > len(first):
            raise DataError(
                f"{place(i)} looks like data, but the spec's columns are first named further down, "
                f"at {place(at)}. Keep one table in the file, with its header on top."
            )


def _first_full_row(grid: Grid, width: int) -> int:
    """Titles fill few cells. A header fills about as many as the rows do, and holds no number."""
    counts = sorted(_filled(row) for row in grid if len(row) == width and _filled(row))
    usual = counts[len(counts) // 2]
    full = [i for i, row in enumerate(grid) if _filled(row) >= max(usual - 1, min(usual, 2))]
    first = full[0]
    # A row of group names has gaps where the row under it has none.
    if len(full) > 2 and _filled(grid[first]) < usual and set(_shape(grid[full[1]])) == {"a"}:
        return full[1] if "9" in _shape(grid[full[2]]) else first
    return first


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _shape(row: Sequence[str]) -> str:
    """A letter for each cell: 9 for a number, a for other text, and a space for nothing."""
    cells = [cell.strip() for cell in row]
    marks = ("9" if re.fullmatch(r"-?[0-9][0-9.,]*", c) else "a" if c else " " for c in cells)
    return "".join(marks).rstrip()
