"""A database's table or query as a piece, whose used columns are copied to Parquet when read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Protocol
from uuid import uuid4

import polars as pl

from evalspec.errors import DataError, SpecError, suggest
from evalspec.sources.databases.statements import identifier, subquery
from evalspec.sources.paths import reading
from evalspec.sources.piece import Cells, Piece, Wanted, key
from evalspec.sources.table import ROW, find_column
from evalspec.spec.base import Kind
from evalspec.spec.source import Source


class TableName(NamedTuple):
    schema: str
    name: str
    is_near: bool  # Whether the name alone means this table.


class Column(NamedTuple):
    name: str  # As the table or query has it, so it may repeat.
    sql: str  # Its value, where the relation is called `q`.
    type: str  # The database's name for it.
    dtype: pl.DataType


Asked = Mapping[int, tuple[Column, set[Kind]]]  # The used columns, by position.


class Database(Protocol):
    label: str
    dialect: str

    def tables(self) -> Sequence[TableName]: ...

    def columns(self, relation: str, is_query: bool) -> Sequence[Column]: ...

    def copy(self, relation: str, asked: Asked, target: Path) -> None:
        """Writes every row to Parquet, or fails. Columns are named by `key` and `twin`."""


def twin(position: int) -> str:
    """Beside a column of text: those of its cells that the database holds as numbers."""
    return f"n{position}"


def database_piece(database: Database, source: Source, scratch: Path) -> Piece:
    if source.query:
        label = f"the query on {database.label}"
        relation = subquery(source.query, database.dialect, database.label)
    else:
        label = f"{source.table} in {database.label}"
        relation = _table(database, source.table)
    columns = database.columns(relation, bool(source.query))

    def fetch(wanted: Wanted) -> Piece:
        target = scratch / f"{uuid4().hex}.parquet"
        # With no column used, one is still needed to count the rows.
        asked = {at: (columns[at], kinds) for at, kinds in (wanted or {0: {"text"}}).items()}
        database.copy(relation, asked, target)
        return _spooled(piece, target)

    names, dtypes = [column.name for column in columns], [column.dtype for column in columns]
    piece = Piece(label, names, dtypes, lambda wanted: fetch(wanted).load(wanted), fetch=fetch)
    return piece


def _table(database: Database, given: str | None) -> str:
    tables = database.tables()
    near = {table.name: table for table in tables if table.is_near}
    far = {f"{table.schema}.{table.name}": table for table in tables if not table.is_near}
    known = {f"{table.schema}.{table.name}": table for table in tables} | near
    others = suggest(given or "", [*near, *far]) or "It has none that can be seen."
    if given is None:
        raise SpecError(f"{database.label} is a database, so give a `table` or `query`. {others}")
    matches = find_column(given, list(known))
    if len(matches) > 1:
        raise DataError(
            f"{database.label}: {given!r} could be the table {matches[0]!r} or {matches[1]!r}. "
            "Write the name exactly."
        )
    if not matches:
        raise DataError(f"{database.label} has no table {given!r}. {others}")
    table = known[matches[0]]
    return f"{identifier(table.schema)}.{identifier(table.name)}"


def _spooled(piece: Piece, path: Path) -> Piece:
    frame = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    schema = frame.collect_schema()

    def load(wanted: Wanted) -> Cells:
        with reading(piece.label, "a table"):
            cells = frame.with_columns(pl.int_range(1, pl.len() + 1).alias(ROW)).collect()
        numbers = {key(at): cells[twin(at)] for at in wanted if twin(at) in schema}
        return Cells(cells, lambda row: f"{piece.label}, row {row}", numbers=numbers)

    dtypes = [schema.get(key(at), dtype) for at, dtype in enumerate(piece.dtypes)]
    return replace(piece, dtypes=dtypes, load=load, fetch=None, parquet=str(path), is_keyed=True)
