"""PostgreSQL, read inside a read-only transaction that is never committed."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import adbc_driver_postgresql  # type: ignore[import-untyped]
import polars as pl

from evalspec.errors import DataError, SpecError
from evalspec.sources.databases.link import Link
from evalspec.sources.databases.spool import Asked, Column, TableName, twin
from evalspec.sources.databases.statements import QUERY_RULE, finite, identifier, select
from evalspec.sources.piece import NUMERIC, key
from evalspec.sources.remote import CONNECT_SECONDS, TIMEOUT, patience

# With any other `@`, libpq would take part of the password for a host and look it up.
_URL = re.compile(r"postgres(ql)?://([^@/]*@)?[^@]*")
# Once a transaction has run a SELECT, it cannot be made writable.
_BEGIN = (
    "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    "SET LOCAL client_encoding = 'UTF8'",
    "SET LOCAL client_min_messages = error",  # libpq prints notices.
    "SELECT 1",
)
_TABLES = """
    SELECT nspname::text, relname::text, pg_table_is_visible(c.oid)
    FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'v', 'm', 'p', 'f') AND nspname !~ '^pg_|^information_schema$'
    ORDER BY 1, 2"""
# Volatile functions that could act outside the transaction, where its rules do not hold: on the
# server's files, its other sessions or a connection of their own.
_UNBOUND = """
    SELECT DISTINCT lower(proname) FROM pg_proc JOIN pg_language AS l ON l.oid = prolang
    WHERE provolatile = 'v' AND 'internal'::regtype <> ALL (proargtypes) AND (
        NOT lanpltrusted OR prosecdef OR pg_has_role('pg_write_server_files', 'MEMBER')
        OR pg_has_role('pg_execute_server_program', 'MEMBER'))"""
_HARMLESS = {"clock_timestamp", "gen_random_uuid", "pg_sleep", "random", "random_normal"}
_DTYPES: dict[str, pl.DataType] = {
    **dict.fromkeys(("int2", "int4", "int8"), pl.Int64()),
    **dict.fromkeys(("float4", "float8", "numeric", "money"), pl.Float64()),
    "bool": pl.Boolean(),
    "date": pl.Date(),
    "timestamp": pl.Datetime("us"),
    "timestamptz": pl.Datetime("us", "UTC"),
}
# What libpq says of a failed connection quotes the URL, so it is only matched, never shown.
_REFUSALS = {
    "password|authentication": "the user or password was refused",
    "database .* does not exist": "the server has no such database",
    "pg_hba|role .* (does not exist|is not)|permission denied": "this user may not log in",
    "Connection refused|No such file": "nothing is listening at that address",
    "translate host name": "the host's name is not known",
    "time(out|d out)": "the server did not answer in time",
    "SSL|certificate": "TLS could not be set up",
    "too many|connection slots": "the server has no free connection",
    "invalid|URI": "the URL is malformed",
}


class Postgres:
    dialect = "postgres"

    def __init__(self, label: str) -> None:
        self.label, self._variable = label, label[2:-1]
        self._seconds = patience(600)
        if not self._url():
            raise SpecError(
                f"The environment variable {self._variable} is not set. "
                "Set it to a URL like postgresql://USER:PASSWORD@HOST:5432/DATABASE."
            )
        if not (_URL.fullmatch(self._url()) and self._url().isprintable()):
            raise SpecError(
                f"{label} is not a PostgreSQL URL. Write postgresql://USER:PASSWORD@HOST:5432/"
                "DATABASE, with signs in the password percent-encoded: %40 for @, %2F for /."
            )

    def tables(self) -> list[TableName]:
        with self._transaction() as link:
            return [TableName(*row) for row in link.rows(_TABLES)]

    def columns(self, relation: str, is_query: bool) -> list[Column]:
        with self._transaction() as link:
            if is_query:
                self._refuse_unbound(relation, {name for (name,) in link.rows(_UNBOUND)})
            fields = link.describe(f"SELECT * FROM {relation} AS q")
        types = [field.metadata[b"POSTGRESQL:type"].decode() for field in fields]
        return [
            Column(name, f"q.{identifier(name)}", kind, _DTYPES.get(kind, pl.String()))
            for name, kind in zip(fields.names, types, strict=True)
        ]

    def copy(self, relation: str, asked: Asked, target: Path) -> None:
        values = {}
        for at, (column, kinds) in asked.items():
            values[key(at)] = _value(column)
            if column.type in ("numeric", "money") and kinds - NUMERIC:
                values[twin(at)] = _value(column)
                values[key(at)] = f"trim_scale({column.sql}::numeric)::text"  # Ids keep all digits.
        with self._transaction() as link:
            link.spool(select(values, relation), target)

    def _url(self) -> str:
        """Read when needed and never kept, so that no dump of variables shows it."""
        return os.environ.get(self._variable, "").strip()

    @contextmanager
    def _transaction(self) -> Iterator[Link]:
        def explain(error: Exception) -> str:
            return self._read_failure(error) if link.is_open else self._connect_failure(error)

        with Link(explain, self._seconds) as link:
            seconds = min(self._seconds, CONNECT_SECONDS)
            link.open(lambda: adbc_driver_postgresql.connect(self._url()), seconds)
            for statement in _BEGIN:
                link.run(statement)
            yield link

    def _refuse_unbound(self, query: str, functions: set[str]) -> None:
        # Any mention counts, as a call can be spelt `f(x)` or `(x).f`, or be inside a string.
        text = query.lower()
        if 'u&"' in text:
            raise SpecError(f'The query on {self.label} has a U&"..." name. Write it plainly.')
        for name in sorted(functions - _HARMLESS):
            if name in text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text):
                raise DataError(
                    f"The query on {self.label} names the function {name}, which could change "
                    f"the server. {QUERY_RULE} If the function is yours and only reads, "
                    "declare it STABLE."
                )

    def _connect_failure(self, error: Exception) -> str:
        said = "timeout" if isinstance(error, TimeoutError) else re.sub('".*?"', '""', str(error))
        reasons = (reason for sign, reason in _REFUSALS.items() if re.search(sign, said))
        return (
            f"{self.label} cannot be reached: {next(reasons, 'the connection failed')}. "
            f"Check the server, and the URL in {self._variable}."
        )

    def _read_failure(self, error: Exception) -> str:
        if isinstance(error, TimeoutError):
            return (
                f"{self.label} sent nothing for {self._seconds:g} seconds. "
                f"Check the server, or raise {TIMEOUT} if the query is slow."
            )
        if said := re.search(r"ERROR: +(.*)", str(error)):
            return f"{self.label} answered: {said[1][:300].rstrip('.')}. {_advice(said[1])}"
        return f"{self.label} stopped before the last row. Check the server, and run again."


def _advice(said: str) -> str:
    if re.search("read-only|read-write|data-modifying|INTO|syntax error", said):
        return QUERY_RULE
    return "Check the `table` or `query`, and the user's rights."


def _value(column: Column) -> str:
    if column.type in ("numeric", "money"):  # The driver gives text for one, cents for the other.
        return f"{column.sql}::numeric::float8"
    if column.dtype.is_temporal():
        return finite(column.sql)
    return f"{column.sql}::text" if column.dtype == pl.String else column.sql
