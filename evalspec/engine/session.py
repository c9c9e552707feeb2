"""What the engine needs of whatever runs its SQL."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import polars as pl

from evalspec.engine.sql import listed
from evalspec.errors import SpecError
from evalspec.sources.table import ParquetFiles, Table
from evalspec.spec.source import Source

SIZE = r"(?=[\d.]*[1-9])\d{1,6}(\.\d+)? ?[KMGT](i?B)?"


@dataclass(frozen=True)
class Resources:
    """What a run may use. DuckDB's own defaults follow a container's limits."""

    memory_limit: str | None = None
    threads: int | None = None

    def __post_init__(self) -> None:
        limit = self.memory_limit
        if limit is not None and not re.fullmatch(SIZE, str(limit), re.IGNORECASE):
            raise SpecError(f"--memory-limit {limit!r} is not a size. Write one such as 4GB.")


class Scan(NamedTuple):
    """A query for all of some content. It also has `file_number` and `position` in that file."""

    sql: str
    columns: Mapping[str, str]  # The content's names, to the query's. No user's name is in SQL.


class Session(Protocol):
    serves_threads: bool  # Whether any thread may ask it, and be left waiting at Ctrl-C.

    @property
    def memory(self) -> float:
        """The bytes past which a join spills, or infinity if the runner is best left to it."""

    def expect(self, rows: int) -> None:
        """Told how many rows the largest table has."""

    def own(self, source: Source, frame: object = None, label: str = "") -> Table | None:
        """A source, or the frame that stands in for it, if the runner reads that by itself."""

    def scan(self, content: Any) -> Scan: ...

    def fetch(self, sql: str) -> pl.DataFrame: ...

    def row(self, sql: str) -> tuple[Any, ...]:
        """The first row, or nothing if there is none. Only for numbers and flags."""
        found = self.fetch(sql)
        return found.row(0) if found.height else ()

    def has_rows(self, sql: str) -> bool:
        return bool(self.row(f"SELECT 1 AS found FROM ({sql}) AS r LIMIT 1"))

    def types(self, sql: str) -> pl.Schema: ...

    def keep(self, sql: str) -> str:
        """Compute rows once, and give a query for them. A failure may show only at a `fetch`."""

    def close(self) -> None: ...


def query_for(session: Session, **columns: pl.Series) -> str:
    """A query for some columns that are at hand."""
    scan = session.scan(pl.DataFrame(columns))
    return f"SELECT {listed({name: scan.columns[name] for name in columns})} FROM ({scan.sql}) AS s"


def plain_names(names: list[str]) -> dict[str, str]:
    return {name: f"f{index}" for index, name in enumerate(names)}


def schema_of(files: ParquetFiles) -> pl.Schema:
    return pl.scan_parquet(files.paths[0], glob=False, hive_partitioning=False).collect_schema()
