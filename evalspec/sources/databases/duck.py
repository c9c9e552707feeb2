"""DuckDB files, attached read-only to a connection that can reach no other file."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb
import polars as pl

from evalspec.errors import DataError
from evalspec.sources.databases.spool import Asked, Column, TableName
from evalspec.sources.databases.statements import QUERY_RULE, finite, identifier, literal, select
from evalspec.sources.paths import File
from evalspec.sources.piece import key
from evalspec.sources.remote import LONGEST_SECONDS

_TABLES = """
    SELECT table_schema, table_name, table_schema = 'main' FROM information_schema.tables
    WHERE table_catalog = current_database() ORDER BY 1, 2"""
_SCANS = {"SEQ_SCAN", "RANGE", "GENERATE_SERIES", "UNNEST", "JSON_EACH", "JSON_TREE"}
_WHOLE = ("tinyint", "smallint", "integer", "bigint", "hugeint")
_DTYPES: dict[str, pl.DataType] = {
    **{sign + name: pl.Int64() for name in _WHOLE for sign in ("", "u")},
    **dict.fromkeys(("float", "double", "decimal"), pl.Float64()),
    **{f"timestamp{unit}": pl.Datetime("us") for unit in ("", "_s", "_ms", "_ns")},
    "timestamp with time zone": pl.Datetime("us", "UTC"),
    "date": pl.Date(),
    "boolean": pl.Boolean(),
}


class DuckFile:
    dialect = "duckdb"

    def __init__(self, file: File, scratch: Path) -> None:
        self.label, self._path, self._scratch = file.label, file.path, scratch

    def tables(self) -> list[TableName]:
        with self._connection() as connection:
            return [TableName(*row) for row in connection.execute(_TABLES).fetchall()]

    def columns(self, relation: str, is_query: bool) -> list[Column]:
        everything = f"SELECT * FROM {relation} AS q"
        with self._connection() as connection:
            self._refuse_files(connection, everything)
            rows = connection.sql(everything)
            # In a subquery, a second `y` becomes `y_1`, which would hide that there are two.
            written = connection.sql(relation).columns if is_query else rows.columns
            return [
                Column(name, f"q.{identifier(unique)}", kind.id, _DTYPES.get(kind.id, pl.String()))
                for name, unique, kind in zip(written, rows.columns, rows.types, strict=True)
            ]

    def copy(self, relation: str, asked: Asked, target: Path) -> None:
        query = select({key(at): _value(column) for at, (column, _) in asked.items()}, relation)
        with self._connection(target) as connection:
            self._refuse_files(connection, query)
            options = "FORMAT parquet, USE_TMP_FILE false"
            _execute(connection, f"COPY ({query}) TO {literal(str(target))} ({options})")

    def _refuse_files(self, connection: duckdb.DuckDBPyConnection, query: str) -> None:
        """The settings leave the database's own file open to SQL, so the plan is checked too.

        A plan shows what views and macros hide.
        """
        explain = f"EXPLAIN (FORMAT json) {query}"
        if len(connection.extract_statements(explain)) > 1:
            raise DataError(f"The query on {self.label} has several statements. {QUERY_RULE}")
        for step in _steps(json.loads(connection.execute(explain).fetchall()[0][1])):
            function = step["extra_info"].get("Function", "SEQ_SCAN")
            if function not in _SCANS or "COPY" in step["name"]:
                raise DataError(self._only_tables(f"it uses {step['name'].strip().lower()}"))

    def _only_tables(self, fault: str) -> str:
        return (
            f"{self.label} cannot be read: {fault}. A `query` or a view may only read the "
            "database's own tables. Name other files under `path`."
        )

    @contextmanager
    def _connection(self, *writable: Path) -> Iterator[duckdb.DuckDBPyConnection]:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": str(self._scratch / uuid4().hex),
        }
        # Views may name their database, which DuckDB calls after its file.
        name = self._path.name.lstrip(".").partition(".")[0]
        name = identifier(name + "_db" * (name.lower() in ("", "main", "temp", "system", "memory")))
        try:
            with closing(duckdb.connect(config=config)) as connection:
                connection.execute(
                    f"ATTACH {literal(str(self._path))} AS {name} (TYPE duckdb, READ_ONLY);"
                    f"USE {name}; SET TimeZone = 'UTC'; SET enable_progress_bar = false;"
                    f"SET allowed_paths = [{', '.join(literal(str(path)) for path in writable)}];"
                    "SET enable_external_access = false; SET lock_configuration = true"
                )
                yield connection
        except duckdb.PermissionException:
            raise DataError(self._only_tables("it reaches for another file")) from None
        except duckdb.Error as error:
            said = str(error).partition("\n")[0][:300].rstrip(".")
            raise DataError(f"{self.label} cannot be read: {said}. {_advice(said)}") from None


def _execute(connection: duckdb.DuckDBPyConnection, sql: str) -> None:
    """In a thread, as DuckDB does not look for Ctrl-C while it runs a statement."""
    with ThreadPoolExecutor(1) as pool:
        try:
            pool.submit(connection.execute, sql).result(LONGEST_SECONDS)
        except KeyboardInterrupt:
            connection.interrupt()
            raise


def _advice(said: str) -> str:
    if "lock" in said or "file handle conflict" in said:
        return "Close the connection that has it open."
    if "Parser" in said or "top level" in said or "read-only" in said:
        return QUERY_RULE
    return "Check the file, and the `table` or `query`."


def _steps(plan: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for step in plan:
        yield step
        yield from _steps(step["children"])


def _value(column: Column) -> str:
    if column.type.endswith("hugeint"):  # Parquet would hold it as a float.
        return f"CAST({column.sql} AS DECIMAL(38, 0))"
    if column.dtype.is_temporal():
        has_unit = column.type.startswith("timestamp_")
        return finite(f"CAST({column.sql} AS TIMESTAMP)" if has_unit else column.sql)
    return f"CAST({column.sql} AS VARCHAR)" if column.dtype == pl.String else column.sql
