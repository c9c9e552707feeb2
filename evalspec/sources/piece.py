"""What a format's reader gives: one file, sheet or frame, with its cells not yet parsed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from evalspec.sources.paths import reading
from evalspec.sources.table import ROW
from evalspec.spec.base import Kind

Wanted = Mapping[int, set[Kind]]  # The used columns, by position.
NUMERIC = frozenset({"number", "ordered"})


class Flaw(NamedTuple):
    """The cells of a column that are wrong in one way."""

    where: pl.Series
    advice: str  # Follows the cell's place, column and value in a message.


class Parsed(NamedTuple):
    values: pl.Series
    flaws: Sequence[Flaw] = ()
    instants: pl.Series | None = None


@dataclass(frozen=True)
class Cells:
    frame: pl.DataFrame  # ROW, and columns named by `key`.
    place: Callable[[int], str]
    decimal: str | None = None  # The mark to take when no number settles it.
    # People edit it, so it may hold totals. `frame` then has every column.
    is_report: bool = False
    is_ascii: bool = False  # If known, it saves a look at every text cell.
    # A spreadsheet's true numbers, by key: null where the cell holds anything else.
    numbers: Mapping[str, pl.Series] = field(default_factory=dict)
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Piece:
    label: str
    names: Sequence[str]  # As written, so they may repeat or be empty.
    dtypes: Sequence[pl.DataType]
    load: Callable[[Wanted], Cells]
    partitions: Mapping[str, str | None] = field(default_factory=dict)
    parquet: str | None = None  # Its path, if the engine can scan it.
    is_keyed: bool = False  # Whether that file's columns are named by `key`.
    # For rows that are elsewhere: copies the used columns here, and gives the piece with them.
    fetch: Callable[[Wanted], "Piece"] | None = None


def mask(length: int, positions: Sequence[int] | pl.Series) -> pl.Series:
    return pl.repeat(False, length, eager=True).scatter(positions, True)


def key(position: int) -> str:
    return f"k{position}"


def lazy_piece(label: str, frame: pl.LazyFrame, what: str, decimal: str | None = None) -> Piece:
    """A piece whose columns have types. `what` names its format in messages."""
    with reading(label, what):
        schema = frame.collect_schema()

    def load(wanted: Wanted) -> Cells:
        columns = [pl.nth(position).alias(key(position)) for position in wanted]
        with reading(label, what):
            loaded = frame.select(pl.int_range(1, pl.len() + 1).alias(ROW), *columns).collect()
        return Cells(loaded, lambda row: f"{label}, row {row}", decimal)

    return Piece(label, schema.names(), schema.dtypes(), load)
