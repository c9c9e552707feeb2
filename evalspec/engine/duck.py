"""Runs the engine's SQL in a private DuckDB."""

import glob
import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from threading import Thread
from typing import Any, TypeVar

import duckdb
import polars as pl

from evalspec.engine.session import Resources, Scan, Session, plain_names, schema_of
from evalspec.engine.sql import listed, quoted
from evalspec.errors import DataError, EvalspecError, SpecError
from evalspec.sources.remote import LONGEST_SECONDS
from evalspec.sources.table import ROW, ParquetFiles
from evalspec.spec.source import Source

Result = TypeVar("Result")
SMALLEST_BATCH = 2000
ONE_THREADS_ROWS = 100_000  # Handing so few out takes longer than the work.


def _as_structs(frame: pl.DataFrame) -> pl.Series:
    """DuckDB reads a series with no pyarrow, and learns its length, by which it plans joins."""
    if max(frame.n_chunks("all")) * SMALLEST_BATCH > frame.height:
        frame = frame.rechunk()
    # Fields that are cut alike are not copied into one batch.
    lengths = max((column.chunk_lengths() for column in frame), key=len)
    starts = itertools.accumulate(lengths, initial=0)
    parts = (frame.slice(start, n).rechunk() for start, n in zip(starts, lengths, strict=False))
    return pl.concat([part.to_struct() for part in parts], rechunk=False)


class DuckDB(Session):
    """Statements run in order in a thread, so Python can go on, and can see Ctrl-C."""

    serves_threads = True

    def __init__(self, scratch: Path, resources: Resources) -> None:
        self._names = map("table{}".format, itertools.count())
        self._spill = scratch / "spill"
        limits = {"memory_limit": resources.memory_limit, "threads": resources.threads}
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "preserve_insertion_order": False,
            # It would hold every byte that is read, to save a second read from the disk's cache.
            "enable_external_file_cache": False,
            "temp_directory": str(self._spill),
            **{name: value for name, value in limits.items() if value},
        }
        self._files: dict[str, str] = {}  # The SQL that reads some files, to their name.
        self._worker = ThreadPoolExecutor(1)
        self._connecting = self._worker.submit(_connect, config)  # While the sources are read.
        self._open: dict[Future[Any], None] = {}  # Not yet seen to have ended well, in order.

    @property
    def _connection(self) -> duckdb.DuckDBPyConnection:
        return self._connecting.result()

    @cached_property
    def memory(self) -> float:
        query = "SELECT parse_formatted_bytes(current_setting('memory_limit'))"
        return float(self.row(query)[0])

    def expect(self, rows: int) -> None:
        if rows <= ONE_THREADS_ROWS:
            self._start(lambda: self._connection.execute("SET threads = 1"))

    def own(self, source: Source, frame: object = None, label: str = "") -> None:
        return None

    def scan(self, content: pl.DataFrame | ParquetFiles) -> Scan:
        if isinstance(content, ParquetFiles):
            return self._parquet(content)
        frame = content if ROW in content.columns else content.with_row_index(ROW)
        names = plain_names(frame.columns)
        table = self._register(frame.rename(names))
        columns = {plain: _in_microseconds(plain, frame.schema[n]) for n, plain in names.items()}
        columns |= {"file_number": "0", "position": names[ROW]}
        return Scan(f"SELECT {listed(columns)} FROM {table}", names)

    def fetch(self, sql: str) -> pl.DataFrame:
        return self._run(lambda: pl.DataFrame(self._connection.sql(sql)), sql)

    def row(self, sql: str) -> tuple[Any, ...]:
        # Unlike a relation, this plans the query only once.
        found = self._run(lambda: self._connection.execute(sql).fetchall(), sql)
        return found[0] if found else ()

    def types(self, sql: str) -> pl.Schema:
        if "INTERVAL" in map(str, self._run(lambda: self._connection.sql(sql).types)):
            raise DataError(
                "It is a length of time. Make it a number, as in date_diff('day', a, b)."
            )
        return self.fetch(f"SELECT * FROM ({sql}) AS r LIMIT 0").schema

    def keep(self, sql: str) -> str:
        name = next(self._names)
        self._start(lambda: self._connection.execute(f"CREATE TEMP TABLE {name} AS {sql}"), sql)
        return f"SELECT * FROM {name}"

    def close(self) -> None:
        has_failed = self._connecting.exception()
        self._worker.shutdown(wait=False, cancel_futures=True)
        if has_failed:
            return
        while wait([each for each in [*self._open] if not each.done()], 0.01).not_done:
            self._connection.interrupt()
        closing = Thread(target=self._connection.close)
        closing.start()
        if self._spill.exists():  # Memory can be freed while the caller goes on, but not files.
            closing.join()

    def _start(self, statement: Callable[[], Result], sql: str = "") -> Future[Result]:
        files = [name for reader, name in self._files.items() if reader in sql]
        started = self._worker.submit(_explained(files)(statement))
        self._open[started] = None
        return started

    def _run(self, statement: Callable[[], Result], sql: str = "") -> Result:
        """Raises the first failure of the statements that were started up to this one."""
        earlier, own = [*self._open], self._start(statement, sql)
        for each in (*earlier, own):
            each.result(LONGEST_SECONDS)
            self._open.pop(each, None)
        return own.result()

    def _register(self, frame: pl.DataFrame) -> str:
        name, rows = next(self._names), _as_structs(frame)
        self._start(lambda: self._connection.register(name, rows))
        return name

    def _parquet(self, files: ParquetFiles) -> Scan:
        own = schema_of(files)
        names = plain_names([*own, *files.partitions])
        paths = ", ".join(quoted(glob.escape(path)) for path in files.paths)
        table = (
            f"read_parquet([{paths}], hive_partitioning = false)"
            f" AS files({', '.join(names[name] for name in own)})"
        )
        first = files.labels.get(files.paths[0], files.paths[0])
        self._files[table] = first + " or a file read with it" * (len(files.paths) > 1)
        numbers = listed({"file_number": "file_index", "position": "file_row_number"})
        if files.partitions:
            values = pl.DataFrame({names[name]: v for name, v in files.partitions.items()})
            folders = self._register(values.with_row_index("number"))
            table += f" JOIN {folders} ON number = file_index"
        columns = {plain: _in_microseconds(plain, own.get(name)) for name, plain in names.items()}
        return Scan(f"SELECT {listed(columns)}, {numbers} FROM {table}", names)


def _connect(config: dict[str, Any]) -> duckdb.DuckDBPyConnection:
    try:
        connection = duckdb.connect(config=config)
    except duckdb.Error as error:
        raise SpecError(f"{_cause(error)}. Check --memory-limit and --threads.") from None
    return connection.execute(
        "SET TimeZone = 'UTC'; SET enable_progress_bar = false;"
        "SET parquet_metadata_cache = true; SET allowed_configs = ['threads'];"
        "SET lock_configuration = true"
    )


def _in_microseconds(column: str, dtype: pl.DataType | None) -> str:
    """Few of DuckDB's functions take a zoned time in nanoseconds."""
    is_fine = isinstance(dtype, pl.Datetime) and dtype.time_zone and dtype.time_unit == "ns"
    return f"CAST({column} AS TIMESTAMPTZ)" if is_fine else column


def _cause(error: Exception) -> str:
    return "".join(filter(str.isprintable, str(error).split("\n")[0])).rstrip(":. ")[:400]


@contextmanager
def _explained(files: Iterable[str]) -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        advice = "Raise --memory-limit, lower --threads, or free disk space"
        raise EvalspecError(f"{_cause(error)}. {advice}.") from None
    except duckdb.Error as error:
        is_of_values = isinstance(error, duckdb.DataError | duckdb.ProgrammingError)
        is_of_values &= not isinstance(error, duckdb.InvalidInputException)
        names = "" if is_of_values else ", or ".join(dict.fromkeys(files))
        advice = names and f" If that is not an expression's doing, export {names} again."
        raise DataError(f"{_cause(error)}.{advice}") from None
