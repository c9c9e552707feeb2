"""What a format's reader gives: one file, sheet or frame, with its cells not yet parsed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from evalspec.sources.paths import reading
from evalspec.sources.table import ROW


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
    # People edit it, so it may hold totals. `frame` then has every column, as text.
    is_report: bool = False
    # A spreadsheet's true numbers, by key: null where the cell holds anything else.
    numbers: Mapping[str, pl.Series] = field(default_factory=dict)
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Piece:
    label: str
    names: Sequence[str]  # As written, so they may repeat or be empty.
    dtypes: Sequence[pl.DataType]
    # Takes the positions of the used columns, and of those among them that may be numbers.
    load: Callable[[Collection[int], Collection[int]], Cells]
    partitions: Mapping[str, str | None] = field(default_factory=dict)
    parquet: str | None = None  # Its path, if the engine can scan it.


def key(position: int) -> str:
    return f"k{position}"


def lazy_piece(label: str, frame: pl.LazyFrame, what: str, decimal: str | None = None) -> Piece:
    """A piece whose columns have types. `what` names its format in messages."""
    with reading(label, what):
        schema = frame.collect_schema()

    def load(used: Collection[int], _numbers: Collection[int]) -> Cells:
        columns = [pl.nth(position).alias(key(position)) for position in used]
        with reading(label, what):
            loaded = frame.select(pl.int_range(1, pl.len() + 1).alias(ROW), *columns).collect()
        return Cells(loaded, lambda row: f"{label}, row {row}", decimal)

    return Piece(label, schema.names(), schema.dtypes(), load)
