"""Runs the engine's SQL on the active Spark session, or on one configured in the usual way."""

import math
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as f

from evalspec.engine.session import Scan, Session, plain_names, schema_of
from evalspec.engine.spark.dialect import translate
from evalspec.engine.spark.failures import FAILURES, cause, explained
from evalspec.engine.spark.tables import SparkTable, column_named, open_with
from evalspec.errors import EvalspecError
from evalspec.sources.table import ROW, ParquetFiles
from evalspec.spec.source import Source

# For the length of a run. They are put back afterwards.
SETTINGS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
    "spark.sql.ansi.enabled": "true",  # A bad cast is an error, and not a missing value.
    "spark.sql.variable.substitute": "false",  # Or a spec's text could read the environment.
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.legacy.parquet.nanosAsLong": "true",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
}


class Spark(Session):
    memory = math.inf
    serves_threads = False

    def __init__(self, scratch: Path, given: SparkSession | None = None) -> None:
        try:
            self.spark = given or SparkSession.builder.getOrCreate()
        except FAILURES as error:
            advice = "Check that Java is installed, and Spark's configuration"
            raise EvalspecError(f"Spark did not start: {cause(error)}. {advice}.") from None
        self._scratch = scratch
        self._views: dict[str, DataFrame | None] = {}  # With the frame, if it is held in memory.
        self.zone = self.spark.conf.get("spark.sql.session.timeZone") or "UTC"
        earlier = {name: self.spark.conf.get(name) or "" for name in SETTINGS}
        self._settings = {name: old for name, old in earlier.items() if old != SETTINGS[name]}
        for name in self._settings:
            self.spark.conf.set(name, SETTINGS[name])

    def expect(self, rows: int) -> None:
        return None

    def own(self, source: Source, frame: object = None, label: str = "") -> SparkTable | None:
        if frame is None:
            return open_with(self.spark, source, self.zone)
        return SparkTable(frame, label, source, self.zone) if isinstance(frame, DataFrame) else None

    def scan(self, content: pl.DataFrame | ParquetFiles | DataFrame) -> Scan:
        with explained():
            if isinstance(content, DataFrame):
                return self._as_it_is(content)
            if isinstance(content, pl.DataFrame):
                return self._frame(content)
            if Path(content.paths[0]).is_relative_to(self._scratch):
                return self._copied(content)
            return self._parquet(content)

    def fetch(self, sql: str) -> pl.DataFrame:
        with explained():
            return pl.DataFrame(self.spark.sql(translate(sql)).toArrow())

    def types(self, sql: str) -> pl.Schema:
        return self.fetch(f"SELECT * FROM ({sql}) AS r LIMIT 0").schema

    def keep(self, sql: str) -> str:
        with explained():
            return self._view(self.spark.sql(translate(sql)).persist(), is_held=True)

    def close(self) -> None:
        with suppress(*FAILURES):
            for name, held in reversed(self._views.items()):
                self.spark.catalog.dropTempView(name)
                if held:
                    held.unpersist()
            for name, value in self._settings.items():
                self.spark.conf.set(name, value)

    def _view(self, frame: DataFrame, *, is_held: bool = False) -> str:
        name = f"evalspec_{os.urandom(6).hex()}"
        frame.createTempView(name)
        self._views[name] = frame if is_held else None
        return f"SELECT * FROM {name}"

    def _as_it_is(self, frame: DataFrame) -> Scan:
        names = plain_names(frame.columns)
        # Such rows have no order. A hash serves to sample them, and lets filters be pushed down.
        position = f.pmod(f.xxhash64(*names.values()), f.lit(2**40))
        numbers = {"file_number": f.lit(0), "position": position}
        return Scan(self._view(frame.toDF(*names.values()).withColumns(numbers)), names)

    def _send(self, frame: pl.DataFrame) -> DataFrame:
        frame = frame.with_columns(map(_carried, frame))
        # Left to itself, Spark would take a wall clock for a time in the session's zone.
        schema = ", ".join(f"{name} {_type(dtype)}" for name, dtype in frame.schema.items())
        table = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
        return self.spark.createDataFrame(table, schema)

    def _frame(self, content: pl.DataFrame) -> Scan:
        frame = content if ROW in content.columns else content.with_row_index(ROW)
        names = plain_names(frame.columns)
        numbered = frame.rename(names).with_columns(file_number=0, position=names[ROW])
        return Scan(self._view(self._send(numbered)), names)

    def _copied(self, files: ParquetFiles) -> Scan:
        """Copies of remote rows are on this machine only, so executors could not open them."""
        names = plain_names([*schema_of(files), *files.partitions])
        parts = (
            pl.read_parquet(path, glob=False, hive_partitioning=False)
            .rename(names, strict=False)
            .with_columns(file_number=pl.lit(index, pl.Int64), position=pl.int_range(pl.len()))
            for index, path in enumerate(files.paths)
        )
        rows = pl.concat(parts).join(_listed(files, names).drop("path"), on="file_number")
        return Scan(self._view(self._send(rows)), names)

    def _parquet(self, files: ParquetFiles) -> Scan:
        schema = schema_of(files)
        names = plain_names([*schema, *files.partitions])
        patterns = [re.sub(r"[\[\]{}*?\\]", r"\\\g<0>", _whole(path)) for path in files.paths]
        rows = self.spark.read.option("recursiveFileLookup", "true").parquet(*patterns)
        columns = [_read(name, dtype).alias(names[name]) for name, dtype in schema.items()]
        # Spark gives each row's file as a URI.
        path = f.url_decode(f.replace(f.col("_metadata.file_path"), f.lit("+"), f.lit("%2B")))
        rows = rows.select(
            *columns,
            f.regexp_replace(path, "^file:/*", "").alias("path"),
            f.col("_metadata.row_index").alias("position"),
        )
        listed = f.broadcast(self._send(_listed(files, names)))
        return Scan(self._view(rows.join(listed, "path", "left").drop("path")), names)


def _whole(path: str) -> str:
    return Path(path).resolve().as_posix()


def _listed(files: ParquetFiles, names: dict[str, str]) -> pl.DataFrame:
    """Each file's `path` and `file_number`, and the columns that its folders give it."""
    paths = [_whole(path).lstrip("/") for path in files.paths]
    values = {names[name]: column for name, column in files.partitions.items()}
    return pl.DataFrame({"path": paths, "file_number": range(len(paths)), **values})


def _read(name: str, dtype: pl.DataType) -> Any:
    column = column_named(name)
    if isinstance(dtype, pl.Datetime) and dtype.time_unit == "ns":
        return f.timestamp_micros(f.call_function("div", column, f.lit(1000))).cast(_type(dtype))
    return column


def _carried(column: pl.Series) -> pl.Series:
    """A column in a type that Spark has."""
    if column.dtype == pl.Datetime:
        return column.dt.cast_time_unit("us")
    if column.dtype == pl.UInt64:
        return column.cast(pl.Decimal(20, 0))
    return column.cast(pl.Int64) if column.dtype.is_integer() else column


def _type(dtype: pl.DataType) -> str:
    if isinstance(dtype, pl.Datetime):
        return "TIMESTAMP" if dtype.time_zone else "TIMESTAMP_NTZ"
    if isinstance(dtype, pl.Decimal):
        return f"DECIMAL({dtype.precision}, {dtype.scale})"
    names = {"Int64": "BIGINT", "Float64": "DOUBLE", "Float32": "FLOAT"}
    return names.get(str(dtype), str(dtype))
