"""Tables that stay with Spark: its frames, its catalog's tables, and Parquet behind a URL."""

from collections.abc import Sequence
from functools import cached_property

import polars as pl
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as f
from pyspark.sql import types as t

from evalspec.engine.spark.failures import explained
from evalspec.errors import DataError, SpecError
from evalspec.sources.table import Field, Rows, Use
from evalspec.spec.source import Source

FOR_TEXT_FILES = ("sheet", "encoding", "delimiter", "decimal", "date_format")
FOR_CELLS = ("null_values", "zero_values")


class SparkTable:
    def __init__(self, frame: DataFrame, label: str, source: Source, zone: str) -> None:
        self._frame, self.label, self._zone = frame, label, zone
        for key in (*FOR_TEXT_FILES, *FOR_CELLS):
            if getattr(source, key):
                raise SpecError(
                    f"{label} is read by Spark, which cannot apply `{key}`. "
                    "Remove it, and convert the column under `columns`."
                )

    @cached_property
    def schema(self) -> dict[str, pl.DataType]:
        return {field.name: self._dtype(field.dataType) for field in self._frame.schema}

    def read(self, uses: Sequence[Use]) -> Rows:
        names = list(dict.fromkeys(use.column for use in uses))
        for name in names:
            if self.schema[name] == pl.Object:
                raise DataError(
                    f"{self.label}: column {name!r} does not hold one number, time or text in "
                    "each cell. Convert it first."
                )
        with explained():
            frame = self._frame.select(*map(column_named, names))
        return Rows(frame, {use: Field(use.column, self.schema[use.column]) for use in uses})

    def _dtype(self, kind: t.DataType) -> pl.DataType:
        dtypes: list[tuple[type[t.DataType], pl.DataType]] = [
            (t.IntegralType, pl.Int64()),
            (t.DoubleType, pl.Float64()),
            (t.FloatType, pl.Float32()),
            (t.DecimalType, pl.Decimal(38, 9)),
            (t.BooleanType, pl.Boolean()),
            (t.DateType, pl.Date()),
            (t.TimestampNTZType, pl.Datetime("us")),
            (t.TimestampType, pl.Datetime("us", self._zone)),
            (t.StringType, pl.String()),
        ]
        return next((dtype for held, dtype in dtypes if isinstance(kind, held)), pl.Object())


def column_named(name: str) -> Column:
    return f.col("`" + name.replace("`", "``") + "`")


def open_with(spark: SparkSession, source: Source, zone: str) -> SparkTable | None:
    """None for a source that evalspec's own readers open."""
    is_catalog = source.table and not (source.path or source.database)
    is_remote = source.path and all("://" in path for path in source.path)
    is_parquet = source.format == "parquet" or not (
        source.format or source.table or any(_has_other_extension(path) for path in source.path)
    )
    if not (is_catalog or (is_remote and is_parquet)):
        return None
    label = source.table or ", ".join(source.path)
    try:
        with explained():
            read = spark.read
            frame = read.table(label) if is_catalog else read.parquet(*source.path)
            table = SparkTable(frame, label, source, zone)
            _ = table.schema
    except DataError as error:
        raise DataError(f"Spark cannot open {label}: {error}") from None
    return table


def _has_other_extension(path: str) -> bool:
    stem, dot, extension = path.rpartition("/")[2].rpartition(".")
    return bool(stem and dot) and extension.lower() not in ("parquet", "pq", "parq")
