"""Small pieces of SQL. They are in DuckDB's dialect, and keep to what Spark can also run."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime

import polars as pl

EPOCH = "DATE '1970-01-01'"
INFINITY = "CAST('inf' AS DOUBLE)"
MOST_DENSE_KEYS = 2**20  # That DuckDB looks up by position in a `sure_join`.
# Conditions for `left_join`.
SAME_SERIES = "r.sid = j.sid"
SAME_STEP = f"{SAME_SERIES} AND r.t = j.t"


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def literal(value: int | date | datetime) -> str:
    if isinstance(value, datetime):
        return f"TIMESTAMP '{value.isoformat(' ')}'"
    return f"DATE '{value.isoformat()}'" if isinstance(value, date) else str(value)


def listed(columns: Mapping[str, str]) -> str:
    return ", ".join(f"{sql} AS {name}" for name, sql in columns.items())


def extend(rows: str, columns: Mapping[str, str]) -> str:
    """The rows with more columns."""
    return f"SELECT *, {listed(columns)} FROM ({rows}) AS r" if columns else rows


def only(rows: str, condition: str) -> str:
    return f"SELECT * FROM ({rows}) AS r WHERE {condition}"


def left_join(rows: str, table: str, condition: str, names: Iterable[str]) -> str:
    """The rows `r`, with some columns of the table `j`."""
    return _join(rows, f"LEFT JOIN ({table})", condition, names)


def sure_join(rows: str, table: str, condition: str, names: Iterable[str]) -> str:
    """The same, where every row has a match. On one dense number DuckDB then needs no hash."""
    return _join(rows, f"JOIN ({table})", condition, names)


def _join(rows: str, join: str, condition: str, names: Iterable[str]) -> str:
    added = "".join(f", j.{name}" for name in names)
    return f"SELECT r.*{added} FROM ({rows}) AS r {join} AS j ON {condition}"


def all_of(conditions: Iterable[str]) -> str:
    return "(" + (" AND ".join(conditions) or "TRUE") + ")"


def any_of(conditions: Iterable[str]) -> str:
    return "(" + (" OR ".join(conditions) or "FALSE") + ")"


def present(columns: Iterable[str]) -> list[str]:
    return [f"{column} IS NOT NULL" for column in columns]


def floor_of(value: str, size: int) -> str:
    """Division that rounds down, for negative values too."""
    return value if size == 1 else f"CAST(floor(({value}) / {size}) AS BIGINT)"


def narrowed(value: str, most: int) -> str:
    """A whole number from 0 to `most`, in a type that is just wide enough."""
    return f"CAST({value} AS {'SMALLINT' if most < 2**15 else 'INT' if most < 2**31 else 'BIGINT'})"


def to_digits(value: str, digits: int) -> str:
    unit = f"power(10, floor(ln(abs({value})) / ln(10) + 1e-9))"
    return f"CASE WHEN {value} = 0 THEN 0 ELSE round({value} / {unit}, {digits - 1}) * {unit} END"


def without_nan(value: str) -> str:
    return f"CASE WHEN isnan({value}) THEN NULL ELSE {value} END"


def as_number(value: str, dtype: pl.DataType) -> str:
    if dtype.is_integer() or dtype.is_decimal() or dtype == pl.Boolean:
        return f"CAST({value} AS DOUBLE)"
    return without_nan(value if dtype == pl.Float64 else f"CAST({value} AS DOUBLE)")


def as_text(value: str, dtype: pl.DataType) -> str:
    """A key as text, so that 7, 7.0 and ' 7' in tables of different formats are one key."""
    text = f"CAST({value} AS VARCHAR)"
    if dtype.is_float() or dtype.is_decimal():
        whole = f"{value} = floor({value}) AND abs({value}) < 1e18"
        digits = f"CAST(CAST({value} AS BIGINT) AS VARCHAR)"
        return f"CASE WHEN isnan({value}) THEN NULL WHEN {whole} THEN {digits} ELSE {text} END"
    if dtype == pl.Datetime:
        day = f"CAST({value} AS DATE)"
        return f"CASE WHEN {value} = {day} THEN CAST({day} AS VARCHAR) ELSE {text} END"
    if dtype.is_integer() or dtype in (pl.Date, pl.Boolean):
        return text
    return f"nullif(trim({value if dtype == pl.String else text}), '')"


def tidied(value: str, dtype: pl.DataType) -> str:
    """A group's value in its own type, less outer spaces, with empty text and NaN as missing."""
    if dtype.is_float():
        return without_nan(value)
    keeps_type = dtype.is_integer() or dtype in (pl.Date, pl.Datetime, pl.Boolean)
    return value if keeps_type else as_text(value, dtype)


def zone_of(dtype: pl.DataType) -> str | None:
    return dtype.time_zone if isinstance(dtype, pl.Datetime) else None


def as_instant(value: str) -> str:
    """A zoned time as a plain timestamp in UTC."""
    return f"make_timestamp(epoch_us({value}))"


def as_wall_clock(value: str, dtype: pl.DataType) -> str:
    if zone := zone_of(dtype):
        return as_instant(value) if zone == "UTC" else f"timezone({quoted(zone)}, {value})"
    if dtype.is_numeric():
        return as_number(value, dtype) if not dtype.is_integer() else f"CAST({value} AS BIGINT)"
    return value if dtype == pl.Date else f"CAST({value} AS TIMESTAMP)"


def day_number(value: str) -> str:
    return f"date_diff('day', {EPOCH}, CAST({value} AS DATE))"


def month_number(value: str) -> str:
    return f"(year({value}) * 12 + month({value}) - 1)"
