"""One source, bound to the spec: its `columns` and `where` applied, and each value typed."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import polars as pl

from evalspec.engine import sql
from evalspec.engine.session import Scan, Session
from evalspec.errors import DataError, suggest
from evalspec.sources.table import Field, ParquetFiles, Rows, Table, Use, find_column
from evalspec.spec.base import Kind, fold
from evalspec.spec.source import Source

if TYPE_CHECKING:
    from evalspec.engine.typing_by_use import Typer


@dataclass(eq=False)
class Value:
    """A column that the run uses, as one kind. Its type is known once its table is loaded."""

    name: str
    kind: Kind
    table: Bound
    alias: str
    dtype: pl.DataType = field(default_factory=pl.String)
    instant: str | None = None  # For a zoned time, the alias in UTC. `alias` is the wall clock.

    @property
    def aliases(self) -> list[str]:
        return [self.alias, self.instant] if self.instant else [self.alias]

    @property
    def text(self) -> str:
        return sql.as_text(self.alias, self.dtype)

    @property
    def operand(self) -> str:
        return self.text if self.kind == "text" else self.alias

    def refuse_infinite(self, session: Session) -> None:
        if row := self.table.first(session, f"isinf({self.alias})"):
            raise DataError(
                f"{self.table.place(row)}: {self.name!r} is {row[self.alias]}, which cannot be "
                "scored. Mend it, or drop such rows with `where`."
            )


def typer(known: Callable[[str], Kind | None], column: Callable[[str, Kind], str]) -> Typer:
    # sqlglot is slow to import, and most specs have no expression.
    from evalspec.engine.typing_by_use import Typer

    return Typer(known, column)


def kind_of(dtype: pl.DataType) -> Kind | None:
    if dtype.is_numeric():
        return "number"
    return "time" if dtype in (pl.Date, pl.Datetime) else "flag" if dtype == pl.Boolean else None


def converted(raw: str, dtype: pl.DataType, kind: Kind) -> str:
    """A value of any type as a number, a time or a flag. Text keeps its type until it is used."""
    if kind == "ordered":
        kind = kind_of(dtype) or "number"
    if kind == "number":
        return sql.as_number(raw, dtype)
    if kind == "time":
        return sql.as_wall_clock(raw, dtype)
    return f"CAST({raw} AS BOOLEAN)" if kind == "flag" else raw


class Bound:
    """Ask for values, then `load` once, then query."""

    def __init__(
        self, table: Table, source: Source, roles: Mapping[str, Kind], aliases: Iterator[str]
    ) -> None:
        self.label = table.label
        self.values: dict[tuple[str, Kind], Value] = {}
        self._table, self._source, self._roles, self._aliases = table, source, roles, aliases
        self._uses: dict[Use, None] = {}
        self._rows: Rows | None = None
        self._scan = Scan("", {})
        self._selected: dict[str, str] = {}
        self._where = "TRUE"

    @property
    def names(self) -> list[str]:
        return [*self._source.columns, *self._table.schema]

    @property
    def rows(self) -> Rows:
        assert self._rows, "the table is not loaded"
        return self._rows

    def find(self, name: str) -> str | None:
        return self._derived(name) or self._own(name)

    def value(self, name: str, kind: Kind) -> Value:
        column = self.find(name)
        if column is None:
            raise no_such_column(name, [self])
        if (column, kind) not in self.values:
            self.values[column, kind] = Value(column, kind, self, next(self._aliases))
        return self.values[column, kind]

    def kind(self, name: str) -> Kind | None:
        if derived := self._derived(name):
            found = self._expressions.kind(self._source.columns[derived])
            return found or self._roles.get(fold(name))
        return self._own_kind(name)

    def load(self, session: Session) -> None:
        self._compile()  # This first time only learns which columns are used.
        self._rows = self._table.read(list(self._uses))
        self._scan = session.scan(self._rows.content)
        raws, self._where = self._compile()
        for value, raw in raws.items():
            self._select(value, raw, session)
        if self._source.where:
            self._type_of(session, f"NOT {self._where}", "`where`")
        self._refuse_bad_cells(session)

    def aliases(self, apart_from: Container[Value] = ()) -> list[str]:
        values = (value for value in self.values.values() if value not in apart_from)
        return [alias for value in values for alias in value.aliases]

    def query(self, condition: str | None = None, scan: Scan | None = None) -> str:
        columns = sql.listed({**self._selected, "file_number": "file_number"})
        source = (scan or self._scan).sql
        rows = f"SELECT {columns}, position FROM ({source}) AS s WHERE {self._where}"
        return sql.only(rows, condition) if condition else rows

    def between(self, session: Session, time: Value, first: Any, last: Any) -> str:
        """The rows from one wall-clock time to another. Other partitions are not opened."""
        content, scan = self.rows.content, None
        own = None if self._derived(time.name) else self.rows.fields.get(Use(time.name, "time"))
        if isinstance(content, ParquetFiles) and own and own.name in content.partitions:
            inside = content.partitions[own.name].is_between(first, last)
            scan = session.scan(_some_files(content, inside))
        if time.dtype == pl.Date:  # Against a timestamp, the files' statistics would go unused.
            first, last = first.date(), last.date()
        return self.query(
            f"{time.alias} BETWEEN {sql.literal(first)} AND {sql.literal(last)}", scan
        )

    def thinned(self, session: Session, rows: str, stride: int) -> str:
        """About one in `stride` of some rows that stem from this table."""
        content, scan = self.rows.content, self._scan.sql
        # Files often list the same series in the same order, so each must give other positions.
        chosen = f"hash(position, file_number) BETWEEN 0 AND {2**64 // stride - 1}"
        if stride == 1 or scan not in rows:
            return sql.only(rows, chosen) if stride > 1 else rows
        if isinstance(content, pl.DataFrame):
            # The engine would convert all of a frame's text before it dropped any row.
            some = content.sample(fraction=1 / stride, with_replacement=False, seed=0)
            return rows.replace(scan, session.scan(some).sql)
        return rows.replace(scan, sql.only(scan, chosen))  # Before any join.

    def place(self, row: Mapping[str, Any]) -> str:
        """Where a row of `query()` is, as FILE:LINE if the format has lines."""
        content = self.rows.content
        if isinstance(content, ParquetFiles):
            path = content.paths[row["file_number"]]
            file = content.labels.get(path, path) if len(content.paths) > 1 else self.label
            return f"{file}, row {row['position'] + 1}"
        return self.rows.place(row["position"]) if self.rows.place else self.label

    def first(self, session: Session, condition: str) -> dict[str, Any] | None:
        """The first row that meets a condition."""
        found = session.fetch(f"{self.query(condition)} ORDER BY file_number, position LIMIT 1")
        return found.row(0, named=True) if found.height else None

    def _derived(self, name: str) -> str | None:
        exact_own = name in self._table.schema and name not in self._source.columns
        matches = find_column(name, list(self._source.columns))
        # A new column replaces one whose name differs only in case, unless the file has both.
        both = exact_own and any(match in self._table.schema for match in matches)
        return matches[0] if matches and not both else None

    def _own(self, name: str) -> str | None:
        matches = find_column(name, list(self._table.schema))
        if len(matches) > 1:
            raise DataError(
                f"{self.label}: {name!r} could be the column {matches[0]!r} or {matches[1]!r}. "
                "Write the name exactly."
            )
        return matches[0] if matches else None

    def _own_kind(self, name: str) -> Kind | None:
        column = self._own(name)
        return (kind_of(self._table.schema[column]) if column else None) or self._roles.get(
            fold(name)
        )

    @property
    def _expressions(self) -> Typer:
        return typer(self._own_kind, self._operand)

    def _field(self, name: str, kind: Kind) -> Field:
        column = self._own(name)
        if column is None:
            others = suggest(name, self._table.schema)
            raise DataError(
                f"{self.label} has no column {name!r}, which an expression uses. {others} "
                "Text in an expression goes in 'single' quotes."
            )
        self._uses[Use(column, kind)] = None
        if self._rows is None:
            return Field("NULL", pl.String())
        held = self._rows.fields[Use(column, kind)]
        if kind == "number" and held.dtype.is_temporal():
            raise DataError(f"{self.label}: {column!r} holds times, where numbers are needed.")
        names = self._scan.columns
        return Field(names[held.name], held.dtype, held.instant and names[held.instant])

    def _operand(self, name: str, kind: Kind) -> str:
        held = self._field(name, kind)
        if kind == "text":
            return sql.as_text(held.name, held.dtype)
        return converted(held.name, held.dtype, kind)

    def _condition(self, text: str) -> str:
        def column(name: str, kind: Kind) -> str:
            if derived := self._derived(name):
                return self._expressions.sql(self._source.columns[derived], kind)
            return self._operand(name, kind)

        return typer(self.kind, column).sql(text, "flag")

    def _compile(self) -> tuple[dict[Value, Field | str], str]:
        raws: dict[Value, Field | str] = {
            value: self._expressions.sql(self._source.columns[value.name], value.kind)
            if value.name in self._source.columns
            else self._field(value.name, value.kind)
            for value in self.values.values()
        }
        return raws, self._condition(self._source.where) if self._source.where else "TRUE"

    def _select(self, value: Value, raw: Field | str, session: Session) -> None:
        if isinstance(raw, str):
            raw = Field(raw, self._type_of(session, raw, f"the column {value.name!r}"))
        zoned = sql.zone_of(raw.dtype)
        if zoned and value.kind == "text":
            self._selected[value.alias] = sql.as_wall_clock(raw.name, raw.dtype)
        else:
            self._selected[value.alias] = converted(raw.name, raw.dtype, value.kind)
        value.dtype = raw.dtype
        if value.kind == "number" or (value.kind == "ordered" and raw.dtype.is_numeric()):
            value.dtype = pl.Float64()
        elif zoned or (value.kind == "time" and kind_of(raw.dtype) is None):
            value.dtype = pl.Datetime("us")
        if value.kind == "time" and (zoned or raw.instant):
            value.instant = f"{value.alias}_utc"
            self._selected[value.instant] = raw.instant or sql.as_instant(raw.name)

    def _type_of(self, session: Session, expression: str, what: str) -> pl.DataType:
        try:
            return session.types(f"SELECT {expression} AS x FROM ({self._scan.sql}) AS s")["x"]
        except DataError as error:
            raise DataError(
                f"{self.label}: {what} cannot be computed: {error} Check that it sets numbers "
                "beside numbers, dates beside dates and text beside text."
            ) from None

    def _refuse_bad_cells(self, session: Session) -> None:
        faults = self.rows.faults
        if faults is None:
            return
        self._scan, whole = session.scan(faults.rows), self._scan
        found = []
        for use, is_bad in faults.cells.items():
            kept = sql.all_of([self._scan.columns[is_bad], *self._conditions_apart_from(use)])
            first = session.fetch(f"SELECT min(position) FROM ({self._scan.sql}) AS s WHERE {kept}")
            found += [(first.item(), use)] * (first.item() is not None)
        self._scan = whole
        if found:
            raise DataError(faults.explain(*min(found)))

    def _conditions_apart_from(self, use: Use) -> Iterator[str]:
        """The parts of `where` that can be trusted on a row whose cell for `use` is bad."""
        if self._source.where:
            from evalspec.spec.expressions import conjuncts

            for part in conjuncts(self._source.where):
                self._uses.clear()
                condition = self._condition(part)
                if use not in self._uses:
                    yield condition


def _some_files(files: ParquetFiles, wanted: pl.Series) -> ParquetFiles:
    chosen = wanted.arg_true().to_list() or [0]  # One file still gives the columns.
    return replace(
        files,
        paths=[files.paths[index] for index in chosen],
        partitions={name: values.gather(chosen) for name, values in files.partitions.items()},
    )


def no_such_column(name: str, tables: list[Bound]) -> DataError:
    labels = " or ".join(table.label for table in tables)
    names = [column for table in tables for column in table.names]
    return DataError(f"There is no column {name!r} in {labels}. {suggest(name, names)}")
