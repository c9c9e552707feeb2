"""What a data file's columns hold."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

import polars as pl

from evalspec.errors import DataError
from evalspec.sources.numbers import count_numbers
from evalspec.sources.opening import open_table
from evalspec.sources.table import Expected, Folders, ParquetFiles, Rows, Use
from evalspec.sources.times import count_times
from evalspec.spec.source import Source

Holds = Literal["number", "time", "text"]
SAMPLE = 2000
_BLANK = ("", "na", "n/a", "#n/a", "null", "nan", "-")
_NO_NUMBER = ("missing", "empty", "none", "unknown", "n/e", "n.a.")  # Never a way to write 0.


class Profile(NamedTuple):
    label: str
    cells: pl.DataFrame  # As the file holds them: a text file's are all text.
    holds: Mapping[str, Holds]

    def named(self, kind: Holds) -> list[str]:
        return [name for name, holds in self.holds.items() if holds == kind]

    def null_values(self, columns: Iterable[str]) -> list[str]:
        """The words for a missing number in these columns, which a run would stop at."""
        texts = (self.cells[n] for n in columns if self.cells.schema.get(n) == pl.String)
        words = (column.unique().str.strip_chars() for column in texts)
        return sorted({w for s in words for w in s.filter(s.str.to_lowercase().is_in(_NO_NUMBER))})


def profile(source: Source, known: frozenset[str]) -> Profile:
    """The names that are `known` already help to find the header."""
    with tempfile.TemporaryDirectory(prefix="evalspec-") as scratch:
        table = open_table(source, Expected(possible=known), Folders(Path.cwd(), Path(scratch)))
        names = [name for name, dtype in table.schema.items() if not dtype.is_nested()]
        cells = _frame(table.read([Use(name, "text") for name in names]))
    if cells.is_empty():
        raise DataError(f"{table.label} has no rows. Name a file with actuals and predictions.")
    holds = {column.name: kind for column in cells if (kind := _holds(column))}
    return Profile(table.label, cells, holds)


def _frame(rows: Rows) -> pl.DataFrame:
    content = rows.content

    def picked(frame: pl.DataFrame) -> pl.DataFrame:
        named = {use.column.strip(): frame[field.name] for use, field in rows.fields.items()}
        return pl.DataFrame(named)

    if isinstance(content, pl.DataFrame):
        return picked(content)
    assert isinstance(content, ParquetFiles)

    def files() -> Iterator[pl.DataFrame]:
        for index, path in enumerate(content.paths):
            folders = (pl.lit(values[index]).alias(n) for n, values in content.partitions.items())
            frame = pl.read_parquet(path, glob=False, hive_partitioning=False)
            yield picked(frame.with_columns(folders))

    return pl.concat(files(), how="vertical_relaxed")


def _holds(column: pl.Series) -> Holds | None:
    """None if it is empty. A few odd cells, such as a totals row's, do not change the kind."""
    if column.null_count() == len(column):
        return None
    if column.dtype.is_numeric():
        return "number"
    if column.dtype in (pl.Date, pl.Datetime):
        return "time"
    filled = column.drop_nulls()
    sample = filled.gather_every(len(filled) // SAMPLE + 1).cast(pl.String).str.strip_chars()
    sample = sample.filter(~sample.str.to_lowercase().is_in(_BLANK))
    if sample.is_empty():
        return None
    if sample.str.contains(r"^0[0-9]+$").any():
        return "text"  # A code, such as 00123.
    numbers, times = count_numbers(sample), count_times(sample)
    if max(numbers, times) < 0.7 * len(sample):
        return "text"
    return "number" if numbers >= times else "time"
