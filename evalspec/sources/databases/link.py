"""An ADBC connection that can be given up on, and whose driver's errors stay inside."""

import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import adbc_driver_manager as adbc
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]

from evalspec.errors import DataError, EvalspecError
from evalspec.sources.remote import LONGEST_SECONDS

T = TypeVar("T")
_CLOSE_SECONDS = 2


class Link:
    """Each call to the driver runs in a thread, as it has no timeout and ignores Ctrl-C.

    `explain` words a failure, which is a TimeoutError after too long a silence. Nothing else is
    kept of the driver's exception: it may quote the URL.
    """

    def __init__(
        self, explain: Callable[[Exception], str], seconds: float = LONGEST_SECONDS
    ) -> None:
        self._explain, self._seconds = explain, seconds
        self._handles = ExitStack()
        self._connection: adbc.AdbcConnection | None = None
        self._idle = threading.Event()
        self._idle.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        _started(lambda: self._close(cancel=bool(failure))).wait(_CLOSE_SECONDS)

    @property
    def is_open(self) -> bool:
        return self._connection is not None

    def open(self, connect: Callable[[], adbc.AdbcDatabase], seconds: float | None = None) -> None:
        def call() -> adbc.AdbcConnection:
            database = self._handles.enter_context(connect())
            connection: adbc.AdbcConnection = adbc.AdbcConnection(database)
            self._handles.enter_context(connection)
            return connection

        self._connection = self._wait(call, seconds)

    def run(self, sql: str) -> None:
        self._wait(lambda: self._statement(sql).execute_update())

    def describe(self, sql: str) -> pa.Schema:
        return self._wait(lambda: pa.schema(self._statement(sql).execute_schema()))

    def table(self, sql: str) -> pa.Table:
        return self._wait(lambda: self._reader(sql).read_all())

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return [tuple(row.values()) for row in self.table(sql).to_pylist()]

    def spool(self, sql: str, target: Path, **options: str) -> None:
        reader = self._wait(lambda: self._reader(sql, **options))
        try:
            with pq.ParquetWriter(target, reader.schema, store_schema=False) as writer:
                while (batch := self._wait(lambda: next(reader, None))) is not None:
                    writer.write_batch(batch)
        except OSError as error:
            raise EvalspecError(
                f"The rows cannot be kept in {target.parent} ({error}). "
                "Free disk space, or set TMPDIR to a folder that has more."
            ) from None

    def _statement(self, sql: str, **options: str) -> adbc.AdbcStatement:
        statement = adbc.AdbcStatement(self._connection)
        self._handles.enter_context(statement)
        statement.set_options(**options)
        statement.set_sql_query(sql)
        return statement

    def _reader(self, sql: str, **options: str) -> pa.RecordBatchReader:
        stream, _ = self._statement(sql, **options).execute_query()
        return self._handles.enter_context(pa.RecordBatchReader.from_stream(stream))

    def _wait(self, call: Callable[[], T], seconds: float | None = None) -> T:
        results: list[T] = []
        failures: list[str] = []

        def work() -> None:
            try:
                results.append(call())
            except Exception as error:
                failures.append(self._explain(error))

        self._idle = _started(work)
        self._idle.wait(seconds or self._seconds)
        if not results:
            raise DataError(failures[0] if failures else self._explain(TimeoutError()))
        return results[0]

    def _close(self, cancel: bool) -> None:
        if cancel and self._connection:
            with suppress(adbc.Error):  # SQLite cannot cancel, nor can a server that is gone.
                self._connection.cancel()
        self._idle.wait()  # A handle must not be freed while a call still uses it.
        with suppress(adbc.Error):
            self._handles.close()


def _started(work: Callable[[], None]) -> threading.Event:
    """Set when the work ends. A thread whose `join` is interrupted only seems to have ended."""
    ended = threading.Event()

    def run() -> None:
        try:
            work()
        finally:
            ended.set()

    threading.Thread(target=run, daemon=True).start()
    return ended
