"""One piece's used columns: its numbers parsed with its own decimal mark, its totals left out."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from evalspec.errors import DataError
from evalspec.sources.clutter import left_out
from evalspec.sources.numbers import count_numbers, parse_numbers
from evalspec.sources.piece import Cells, Flaw, Parsed, Piece, Wanted, key, mask
from evalspec.sources.table import ROW, Use, find_column
from evalspec.sources.times import count_times
from evalspec.sources.totals import Totals, find_totals
from evalspec.spec.source import Source

_DOUBT = (
    "in a row that looks like a total of other rows. If it is one, delete it or drop it with "
    "`where`. If it is data, move it up among the others, or change its label."
)


class Loaded(NamedTuple):
    rows: pl.Series
    place: Callable[[int], str]
    cells: Mapping[Use, pl.Series]  # As the piece holds them.
    numbers: Mapping[Use, Parsed]
    doubts: Sequence[Flaw]  # About whole rows.
    notes: Sequence[str]


def load(piece: Piece, uses: Sequence[Use], source: Source) -> Loaded:
    own = _positions(piece, uses)
    cells = piece.load(_wanted(own))
    keys = {use: key(own[use]) if use in own else f"={use.column}" for use in uses}
    columns = {
        name: _simple(cells.frame[name], use.column, piece.label)
        if use in own
        else pl.repeat(
            partition_of(piece, use.column), len(cells.frame), dtype=pl.String, eager=True
        )
        for use, name in keys.items()
    }
    if not cells.is_ascii:
        columns |= {
            name: _composed(columns[name]) for use, name in keys.items() if use.kind == "text"
        }
    wanted = {use: name for use, name in keys.items() if _is_number(use, columns[name])}
    numbers = _numbers({name: use for use, name in wanted.items()}, columns, cells, source)
    totals = Totals([], [])
    if cells.is_report:
        own_numbers = {name: numbers[name].values for use, name in wanted.items() if use in own}
        totals = find_totals(cells.frame, own_numbers)
    rows, notes = cells.frame[ROW], list(cells.notes)
    if totals.sure:
        notes.append(left_out(cells.place(rows[totals.sure[0]]), "a totals row", len(totals.sure)))

    def kept(column: pl.Series) -> pl.Series:
        return column.filter(~mask(len(rows), totals.sure)) if totals.sure else column

    def kept_numbers(parsed: Parsed) -> Parsed:
        return Parsed(kept(parsed.values), [Flaw(kept(at), why) for at, why in parsed.flaws])

    return Loaded(
        kept(rows),
        cells.place,
        {use: kept(columns[name]) for use, name in keys.items()},
        {use: kept_numbers(numbers[name]) for use, name in wanted.items()},
        [Flaw(kept(mask(len(rows), totals.doubtful)), _DOUBT)] if totals.doubtful else [],
        notes,
    )


def fetched(piece: Piece, uses: Sequence[Use]) -> Piece:
    if piece.fetch is None:
        return piece
    return replace(piece.fetch(_wanted(_positions(piece, uses))), partitions=piece.partitions)


def _positions(piece: Piece, uses: Sequence[Use]) -> dict[Use, int]:
    positions = {use: position_of(piece, use.column) for use in uses}
    return {use: position for use, position in positions.items() if position is not None}


def _wanted(own: Mapping[Use, int]) -> Wanted:
    return {at: {use.kind for use in own if own[use] == at} for at in own.values()}


def position_of(piece: Piece, column: str) -> int | None:
    """Where a piece has a column, or None if only its folder names it."""
    matches = find_column(column, piece.names)
    if len(matches) == 1:
        # `y` and `y ` look the same to whoever chose between them.
        matches = [name for name in piece.names if name.strip() == matches[0].strip()]
    if len(matches) > 1:
        raise DataError(
            f"{piece.label} has {len(matches)} columns named {column!r}. "
            "Rename or remove all but one."
        )
    if not matches and not find_column(column, list(piece.partitions)):
        raise DataError(
            f"{piece.label} has no column {column!r}, though other files of the table do. "
            "Add it, or leave this file out of `path`."
        )
    return piece.names.index(matches[0]) if matches else None


def partition_of(piece: Piece, column: str) -> str | None:
    return piece.partitions[find_column(column, list(piece.partitions))[0]]


def describe(place: str, column: str, value: object) -> str:
    text = "" if value is None else str(value).strip()
    return f"{place}: column {column.strip()!r} has {text[:80] + '...' * (len(text) > 80)!r}"


def sentinels(words: Sequence[str]) -> list[float]:
    """The words, such as -999, that a column of true numbers can hold."""
    numbers = []
    for word in words:
        with suppress(ValueError):
            numbers.append(float(word))
    return numbers


def simple_dtype(dtype: pl.DataType) -> pl.DataType:
    """The type that the engine is given for one that it does not take."""
    if dtype in (pl.Categorical, pl.Enum, pl.Null, pl.Binary, pl.Object, pl.Time):
        return pl.String()
    if dtype in (pl.Int128, pl.UInt128):
        return pl.Decimal(38, 0)
    return pl.Float32() if dtype == pl.Float16 else dtype


def _simple(column: pl.Series, name: str, label: str) -> pl.Series:
    if column.dtype == pl.Object:
        return pl.Series([None if cell is None else str(cell) for cell in column], dtype=pl.String)
    if not column.dtype.is_nested():
        with suppress(pl.exceptions.PolarsError):
            return column.cast(simple_dtype(column.dtype))
    raise DataError(
        f"{label}: column {name!r} holds {column.dtype}. "
        "Export it with one number, time or text in each cell."
    )


def _composed(column: pl.Series) -> pl.Series:
    """An accent is the same whether or not it was saved as a character of its own."""
    if column.dtype != pl.String or column.str.len_bytes().sum() == column.str.len_chars().sum():
        return column
    return column.str.normalize("NFC")


def _is_number(use: Use, column: pl.Series) -> bool:
    if use.kind != "ordered":
        return use.kind == "number"
    if column.dtype != pl.String:
        return column.dtype.is_numeric()
    sample = column.drop_nulls().head(1000).unique()
    return count_numbers(sample) >= count_times(sample)


def _numbers(
    uses: Mapping[str, Use], columns: Mapping[str, pl.Series], cells: Cells, source: Source
) -> dict[str, Parsed]:
    def cell(name: str, at: int) -> str:
        return describe(cells.place(cells.frame[ROW][at]), uses[name].column, columns[name][at])

    texts = {name: columns[name] for name in uses if columns[name].dtype == pl.String}
    true = {name: cells.numbers[name] for name in texts if name in cells.numbers}
    texts |= {name: texts[name].set(values.is_not_null(), None) for name, values in true.items()}
    parsed = parse_numbers(texts, source, cells.decimal, cell)
    numbers = {}
    for name in uses:
        values, flaws, _ = parsed.get(name) or Parsed(columns[name])
        if name in true:
            values = values.fill_null(true[name])
        for words, meaning in ((source.null_values, None), (source.zero_values, 0.0)):
            if (codes := sentinels(words)) and values.dtype.is_numeric():
                values = values.cast(pl.Float64).replace(codes, [meaning] * len(codes))
        numbers[name] = Parsed(values, flaws)
    return numbers
