"""SQLite files. Any cell may hold any type, whatever its column declares."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import adbc_driver_sqlite
import polars as pl

from evalspec.sources.databases.link import Link
from evalspec.sources.databases.spool import Asked, Column, TableName, twin
from evalspec.sources.databases.statements import QUERY_RULE, identifier, select
from evalspec.sources.paths import File, reading
from evalspec.sources.piece import NUMERIC, key
from evalspec.spec.base import Kind
from evalspec.spec.source import Source

_TABLES = """
    SELECT name FROM sqlite_schema
    WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY 1"""
# The driver would guess one type for a column from its first rows, and convert the rest. So each
# column is fetched as three, one for each type of cell, under a first row that fixes their types.
_PARTS = {
    "i": ("0", "CASE typeof({0}) WHEN 'integer' THEN {0} END"),
    "r": ("0.0", "CASE typeof({0}) WHEN 'real' THEN {0} END"),
    "t": ("''", "CASE typeof({0}) WHEN 'text' THEN {0} WHEN 'blob' THEN quote({0}) END"),
}
_ISO = (
    (r"^\d{4}-\d\d-\d\d$", "%Y-%m-%d", pl.Date()),
    (r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$", "%Y-%m-%d %H:%M:%S", pl.Datetime("us")),
)


class SQLite:
    dialect = "sqlite"

    def __init__(self, file: File, source: Source) -> None:
        self.label, self._path, self._source = file.label, file.path, source

    def tables(self) -> list[TableName]:
        with self._link() as link:
            return [TableName("main", name, True) for (name,) in link.rows(_TABLES)]

    def columns(self, relation: str, is_query: bool) -> list[Column]:
        with self._link() as link:
            names = link.table(f"SELECT * FROM {relation} AS q LIMIT 0").column_names
        return [
            Column(_as_written(name, names), f"q.{identifier(name)}", "", pl.String())
            for name in names
        ]

    def copy(self, relation: str, asked: Asked, target: Path) -> None:
        values = {
            f"{part}{at}": value.format(column.sql)
            for at, (column, _) in asked.items()
            for part, (_, value) in _PARTS.items()
        }
        first = [f"{v} AS {part}{at}" for at in asked for part, (v, _) in _PARTS.items()]
        query = f"SELECT {', '.join(first)} UNION ALL {select(values, relation)}"
        parts = target.with_suffix(".parts")
        with self._link() as link:
            link.spool(query, parts, **{"adbc.sqlite.query.batch_rows": "100000"})
        with reading(self.label, "SQLite"):
            cells = pl.scan_parquet(parts, glob=False, hive_partitioning=False).slice(1)
            typed = [e for at, (_, kinds) in asked.items() for e in self._typed(cells, at, kinds)]
            cells.select(typed).sink_parquet(target)
        parts.unlink()

    def _typed(self, cells: pl.LazyFrame, at: int, kinds: set[Kind]) -> list[pl.Expr]:
        """A column's parts as one, which is text for the usual parsers unless all cells agree."""
        whole, real, text = (pl.col(f"{part}{at}") for part in _PARTS)
        counts = cells.select(whole.count(), real.count(), text.count()).collect()
        wholes, reals, texts = counts.row(0)
        number = pl.coalesce(real, whole.cast(pl.Float64))
        if not reals and not texts:
            return [whole.alias(key(at))]
        if not texts and (not wholes or kinds <= NUMERIC):
            return [number.alias(key(at))]
        if wholes or reals:
            digits = real.cast(pl.String).str.strip_suffix(".0")
            return [
                pl.coalesce(text, whole.cast(pl.String), digits).alias(key(at)),
                number.alias(twin(at)),
            ]
        if kinds <= {"time", "ordered"} and not self._source.date_format:
            # SQLite's own spellings of time need no parser, which would hold all rows in memory.
            for pattern, spelling, dtype in _ISO:
                times = text.str.strptime(dtype, spelling, strict=False)
                fits = text.is_null() | (text.str.contains(pattern) & times.is_not_null())
                if cells.select(fits.all()).collect().item():
                    return [times.alias(key(at))]
        return [text.alias(key(at))]

    @contextmanager
    def _link(self) -> Iterator[Link]:
        with Link(self._failure) as link:
            link.open(lambda: adbc_driver_sqlite.connect(f"{self._path.as_uri()}?mode=ro"))
            link.run("PRAGMA query_only = ON")
            link.run("PRAGMA busy_timeout = 10000")  # A writer may be about to commit.
            yield link

    def _failure(self, error: Exception) -> str:
        said = re.sub(r"^.*Failed to \w+ query: ", "", str(error).partition("\n")[0])[:300]
        advice = QUERY_RULE if "syntax" in said else "Check the file, and the `table` or `query`."
        return f"{self.label} cannot be read: {said.rstrip('.')}. {advice}"


def _as_written(name: str, names: list[str]) -> str:
    """SQLite calls a query's second `y` `y:1`, which would hide that there are two."""
    stem = re.sub(r":\d+$", "", name)
    return stem if stem.lower() in map(str.lower, names) else name
