"""What every reader gives the engine.

Reading has two steps, because a spec's column may be in any of its tables: open each table to
learn its columns, then read the columns that are used, each as the kind that its use needs.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

import polars as pl

from evalspec.spec.base import Kind, fold

ROW = "row"  # In a frame: the number that `Rows.place` and `Faults.explain` take.


class Use(NamedTuple):
    """A column, spelt as in `Table.schema`, and the kind that it is wanted as."""

    column: str
    kind: Kind


class Expected(NamedTuple):
    """The spec's names for columns. They settle the header row, the delimiter and the sheet."""

    required: frozenset[str] = frozenset()
    possible: frozenset[str] = frozenset()  # In this table or in another.


@dataclass(frozen=True)
class Folders:
    base: Path  # Relative paths start here.
    scratch: Path  # Private, and removed after the run.


class Field(NamedTuple):
    """Where the content holds a use.

    A column that already has a type keeps it, and the engine casts it. Text is parsed: to
    Float64 for `number`, Boolean for `flag`, and Int64, Date or Datetime for `time`.
    """

    name: str
    dtype: pl.DataType
    # For times written with UTC offsets: `name` holds the wall clock, and this column holds UTC.
    instant: str | None = None


@dataclass(frozen=True)
class ParquetFiles:
    """Files with one schema, which the engine scans itself."""

    paths: Sequence[str]
    # Columns whose values come from folder names: for each, one typed value a path.
    partitions: Mapping[str, pl.Series] = field(default_factory=dict)
    # How messages name each path, which may be that of a copy in the scratch folder.
    labels: Mapping[str, str] = field(default_factory=dict)


class RunnersFrame(Protocol):
    """A frame of whatever runs the SQL, such as Spark's. Only that runner looks inside it."""

    @property
    def columns(self) -> list[str]: ...


class Faults(NamedTuple):
    """Rows with a cell that could not be parsed. They are an error unless `where` drops them."""

    rows: pl.DataFrame  # Those rows of the content, where the bad cells are null.
    cells: Mapping[Use, str]  # For each use with a bad cell, a Boolean column of `rows`.
    explain: Callable[[int, Use], str]  # The whole message for one cell, with its place.


class Rows(NamedTuple):
    content: pl.DataFrame | ParquetFiles | RunnersFrame
    fields: Mapping[Use, Field]
    # A frame's ROW as FILE:LINE, or as the nearest thing that the format has.
    place: Callable[[int], str] | None = None
    faults: Faults | None = None
    notes: Sequence[str] = ()  # What was left out as not being data, such as a totals row.


class Table(Protocol):
    @property
    def label(self) -> str:
        """How messages name this table. It holds no secret."""

    @property
    def schema(self) -> Mapping[str, pl.DataType]:
        """Its columns. Those of a text file are all `pl.String`."""

    def read(self, uses: Sequence[Use]) -> Rows: ...


def find_column(name: str, columns: Sequence[str]) -> list[str]:
    """The columns that a name in a spec may mean: exact matches, else those alike when folded."""
    exact = [column for column in columns if column == name]
    return exact or [column for column in columns if fold(column) == fold(name)]
