"""Each way to slice, as SQL for a row's group and as the text that names the group."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from evalspec.engine import sql
from evalspec.engine.history import History
from evalspec.engine.joins import Joined
from evalspec.engine.tables import Value
from evalspec.errors import DataError
from evalspec.metrics.row import Row, UnsuitableError, number
from evalspec.spec.scope import SIZE_DECILE, Dimension, Period

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
HAIR = 1e-12  # Settles which side of a quantile an exact fraction of the rows falls on.
Labeller = Callable[[pl.Series], pl.Series]


def as_written(values: pl.Series) -> pl.Series:
    if values.dtype == pl.Datetime:
        dated = (values.dt.truncate("1d") == values).all()
        return values.dt.strftime("%Y-%m-%d" if dated else "%Y-%m-%dT%H:%M:%S%.f")
    if values.dtype.is_float():
        return values.set(values == 0, 0.0).cast(pl.String).str.strip_suffix(".0")
    return values.cast(pl.String)


class Grouping(NamedTuple):
    """Rows are grouped by the raw column, which is fast, and only the groups are tidied."""

    column: str
    dtype: pl.DataType
    label: Labeller = as_written

    @property
    def tidied(self) -> str:
        return sql.tidied(self.column, self.dtype)


def week_start(day: str) -> str:
    # Day 0 was a Thursday.
    return f"({sql.floor_of(f'{day} + 3', 7)} * 7 - 3)"


def _from_days(days: pl.Series) -> pl.Series:
    return days.cast(pl.Int32).cast(pl.Date).cast(pl.String)


def _from_months(months: pl.Series) -> pl.Series:
    return (months // 12).cast(pl.String) + "-" + (months % 12 + 1).cast(pl.String).str.zfill(2)


def _from_quarters(quarters: pl.Series) -> pl.Series:
    return (quarters // 4).cast(pl.String) + "-Q" + (quarters % 4 + 1).cast(pl.String)


def _named(names: Sequence[str]) -> Labeller:
    return lambda codes: pl.Series(names).gather(codes)


def _period(period: Period, time: Value) -> tuple[str, Labeller]:
    if time.dtype.is_numeric():
        raise DataError(
            f"{time.table.label}: {time.name!r} holds whole numbers, so it has no {period}. "
            "Slice it with `edges`, or give `time` as dates."
        )
    day, month = sql.day_number(time.alias), sql.month_number(time.alias)
    periods: dict[Period, tuple[str, Labeller]] = {
        "day": (day, _from_days),
        "week": (week_start(day), _from_days),
        "month": (month, _from_months),
        "quarter": (f"{month} // 3", _from_quarters),
        "year": (f"year({time.alias})", as_written),
        "weekday": (f"{day} - {week_start(day)}", _named(WEEKDAYS)),
        "hour": (f"hour(CAST({time.alias} AS TIMESTAMP))", as_written),
    }
    return periods[period]


def _ranges(value: str, edges: Sequence[float], below: str) -> str:
    cases = "".join(
        f" WHEN {value} {below} {number(edge)} THEN {i}" for i, edge in enumerate(edges)
    )
    return f"CASE WHEN {value} IS NULL THEN NULL{cases} ELSE {len(edges)} END"


def _range_names(edges: Sequence[float]) -> list[str]:
    if not edges:
        return ["all"]
    is_exact = all(float(f"{edge:.10g}") == edge for edge in edges)
    enough = (n for n in (6, 10, 17) if len({f"{edge:.{n}g}" for edge in edges}) == len(edges))
    digits = 10 if is_exact else next(enough)
    shown = [f"{edge:.{digits}g}" for edge in edges]
    middle = [f"{low} to under {high}" for low, high in pairwise(shown)]
    return [f"under {shown[0]}", *middle, f"{shown[-1]} and over"]


class Groupings:
    """Adds a column to the rows for each dimension of the spec."""

    def __init__(self, joined: Joined, history: History, scored: str) -> None:
        self._joined, self._history, self._scored = joined, history, scored
        self._session = joined.session
        self.of: dict[Dimension, Grouping] = {}
        self._columns: dict[str, str] = {}
        self._deciles: str | None = None  # Each series' size decile.
        for index, (dimension, value) in enumerate(joined.columns.dimensions.items()):
            self._columns[f"g{index}"], dtype, label = self._group(dimension, value)
            self.of[dimension] = Grouping(f"g{index}", dtype, label)

    def added_to(self, rows: str) -> str:
        if self._deciles:
            rows = sql.left_join(rows, self._deciles, sql.SAME_SERIES, ["decile"])
        return sql.extend(rows, self._columns)

    @property
    def tidied(self) -> dict[str, str]:
        return {each.column: each.tidied for each in self.of.values()}

    @property
    def traits(self) -> dict[str, str]:
        """The text columns that are the same on all of a series' rows, and the value of each."""
        joined = self._joined
        return {
            self.of[dimension].column: value.alias
            for dimension, value in joined.columns.dimensions.items()
            if value and joined.is_trait(value) and value.dtype == pl.String
            if not dimension.is_cut
        }

    def _group(
        self, dimension: Dimension, value: Value | None
    ) -> tuple[str, pl.DataType, Labeller]:
        columns = self._joined.columns
        if dimension.period:
            period, label = _period(dimension.period, columns.time[columns.data])
            return period, pl.Int64(), label
        if dimension.column == SIZE_DECILE:
            return self._size_decile(), pl.Int64(), as_written
        raw = "y" if value is columns.actual else value.alias if value else "(t - c)"
        if not dimension.is_cut:
            return raw, value.dtype if value else pl.Int64(), as_written
        edges = dimension.edges
        if edges is None:
            edges = self._equal_counts(raw, dimension.buckets or 2)
        return _ranges(raw, edges, "<"), pl.Int64(), _named(_range_names(edges))

    def _equal_counts(self, value: str, count: int) -> tuple[float, ...]:
        levels = [part / count + HAIR for part in range(1, count)]
        least, *cuts = self._quantiles(value, self._scored, [0, *levels]) or [0]
        if least in cuts:  # An edge there would cut nothing off, as in a column of mostly zeros.
            above = (
                f"SELECT min({value}) FROM ({self._scored}) AS r WHERE {value} > {number(least)}"
            )
            cuts.append(self._session.fetch(above).item())
        return tuple(sorted({*cuts} - {least, None}))

    def _quantiles(self, value: str, rows: str, levels: list[float]) -> list[float]:
        listed = ", ".join(map(number, levels))
        query = f"SELECT quantile_disc({value}, [{listed}]) AS cuts FROM ({rows}) AS r"
        cuts = self._session.fetch(f"{query} WHERE NOT isinf({value})").item()
        return [] if cuts is None else cuts.to_list()

    def _size_decile(self) -> str:
        """Size never comes from the actual being scored: that would bias every decile."""
        joined, levels = self._joined, [part / 10 - HAIR for part in range(1, 10)]
        predicted = _mean_prediction([model.row for model in joined.extent.models])
        if not joined.spec.series:
            return (
                f"1 + {_ranges(predicted, self._quantiles(predicted, self._scored, levels), '<=')}"
            )
        units = {
            f"unit{i}": f"min({value.operand})" for i, value in enumerate(joined.columns.grain)
        }
        units = units if joined.spec.grain else {"unit": "sid"}
        sizes = (
            f"SELECT {sql.listed({'sid': 'sid', 'predicted': f'avg({predicted})', **units})} "
            f"FROM ({self._scored}) AS r GROUP BY sid"
        )
        size = "predicted"
        if joined.spec.time:
            past = self._history.before_scoring(joined.actuals.history, {"past": "avg(y)"})
            sizes = sql.left_join(sizes, past, sql.SAME_SERIES, ["past"])
            size = "coalesce(past, predicted)"
        # Rounded, so that series with equal sums tie whatever the order of their rows.
        together = f"OVER (PARTITION BY {', '.join(units) or 1})"
        sizes = sql.extend(sizes, {"exact": f"sum({size}) {together}"})
        sizes = self._session.keep(sql.extend(sizes, {"size": sql.to_digits("exact", 12)}))
        each_once = f"SELECT DISTINCT {', '.join([*units, 'size'])} FROM ({sizes}) AS s"
        decile = f"1 + {_ranges('size', self._quantiles('size', each_once, levels), '<=')}"
        self._deciles = f"SELECT sid, {decile} AS decile FROM ({sizes}) AS s"
        return "decile"


def _mean_prediction(models: list[Row]) -> str:
    def middle(row: Row) -> str:
        try:
            return row.prediction
        except UnsuitableError:
            return f"({' + '.join(row.quantiles.values())}) / {len(row.quantiles)}"

    total = " + ".join(f"coalesce({middle(row)}, 0)" for row in models)
    count = " + ".join(f"CASE WHEN {middle(row)} IS NULL THEN 0 ELSE 1 END" for row in models)
    return f"(({total}) / nullif({count}, 0))"
