"""Which steps are scored, which actuals have arrived, and each table's rows over some steps."""

import math
from collections.abc import Callable
from datetime import date, timedelta
from functools import cache
from typing import Literal, NamedTuple

import polars as pl

from evalspec.engine import sql
from evalspec.engine.calendar import Calendar, Moment
from evalspec.engine.columns import Columns
from evalspec.engine.session import Session
from evalspec.engine.stepping import find_calendar, refuse_coded_dates
from evalspec.engine.tables import Bound
from evalspec.errors import DataError
from evalspec.spec.model import Spec
from evalspec.spec.scope import Window, moment

END = 2**62  # Later than any step.


class Span(NamedTuple):
    """Steps, with both ends included."""

    first: int = 0
    last: int = END

    @property
    def holds(self) -> pl.Expr:
        return pl.col("t").is_between(self.first, self.last)


class Timeline:
    """With no `time` there is no calendar, and every row is at step 0."""

    def __init__(self, session: Session, columns: Columns, as_of: date | int | None) -> None:
        self._session, self._columns = session, columns
        self.calendar: Calendar | None = None
        self.arrived = END  # The last step whose actual may be seen.
        self.latest_actual = 0
        # Many parts ask the same.
        self.count, self.steps = cache(self._count), cache(self._steps)
        self.rows = cache(self._rows)
        if columns.time:
            self.calendar = find_calendar(session, columns.time, columns.cutoff, columns.spec.step)
            if columns.spec.when_actual_missing != "zero":  # Filling may add any number.
                session.expect(max(self.count(table, Span()) for table in columns.timed))
            if _counts_steps(columns.spec):
                refuse_coded_dates(self.calendar, columns.time[columns.data])
            if as_of is not None:
                day_end = self.calendar.moment(as_of, "--as-of", end=True)
                self.arrived = self.calendar.last_step(day_end)
            self.latest_actual = self._latest_actual(as_of)

    def window(self, *, previous: bool = False) -> Span:
        window, calendar = self._columns.spec.window, self.calendar
        if not (window and calendar):
            return Span()
        settle, last = (calendar.steps_of(text or "0") for text in (window.settle, window.last))
        if last and settle is not None:
            end = self.latest_actual - settle - last * previous
            return Span(max(math.floor(end - last) + 1, 0), math.floor(end))
        settled = calendar.before(calendar.wall(self.latest_actual), window.settle or "0")
        after, until = _bounds(window, calendar, settled)
        if previous and after is not None:
            length = (until or settled) - after  # type: ignore[operator]
            earlier = calendar.before(after, window.last) if window.last else after - length  # type: ignore[operator]
            after, until = earlier, after
        first = 0 if after is None else calendar.last_step(after) + 1
        return Span(first, END if until is None else calendar.last_step(until))

    def _count(self, table: Bound, span: Span) -> int:
        if self.calendar is None:
            return int(self._session.fetch(f"SELECT count(*) FROM ({table.query()}) AS r").item())
        return int(self.calendar.counts[table].filter(span.holds)["rows"].sum())

    def _steps(self, table: Bound, span: Span) -> pl.Series:
        """The steps at which a table has rows, in order."""
        if self.calendar is None:
            return pl.Series("t", [0])
        return self.calendar.counts[table].filter(span.holds)["t"].unique().sort()

    def _rows(self, table: Bound, span: Span) -> str:
        """A table's rows with their step `t`. Those of `data` also have their cutoff's, `c`."""
        columns, calendar = self._columns, self.calendar
        if calendar is None:
            return sql.extend(table.query(), {"t": "0"})
        time, counts = columns.time[table], calendar.counts[table]
        inside = counts.filter(span.holds)
        if inside.height == counts.height:
            rows = sql.extend(table.query(), {"t": calendar.step_of(time)})
        else:
            walls = inside["wall"] if inside.height else counts["wall"].head(1)
            rows = table.between(self._session, time, walls.min(), walls.max())
            rows = sql.extend(rows, {"t": calendar.step_of(time)})
            rows = sql.only(rows, f"t BETWEEN {span.first} AND {span.last}")
        if table is not columns.data:
            return rows
        if columns.horizon:
            return sql.extend(rows, {"c": f"t - TRY_CAST({columns.horizon.alias} AS BIGINT)"})
        cutoff = calendar.step_at(columns.cutoff) if columns.cutoff else "t - 1"
        return sql.extend(rows, {"c": cutoff})

    def edge(
        self, rows: Callable[[Span], str], steps: pl.Series, end: Literal["min", "max"]
    ) -> int | None:
        """The first or last of some steps that has any of the rows."""
        if steps.is_empty():
            return None
        first, last = steps[0], steps[-1]
        likely: int = first if end == "min" else last
        # Nearly always the outermost step has one, and then the scan stops at once.
        if self._session.has_rows(rows(Span(likely, likely))):
            return likely
        query = f"SELECT {end}(t) FROM ({rows(Span(first, last))}) AS r"
        found: int | None = self._session.fetch(query).item()
        return found

    def actual_rows(self, span: Span) -> str:
        actual = self._columns.actual
        return sql.only(self.rows(actual.table, span), f"{actual.alias} IS NOT NULL")

    def _latest_actual(self, as_of: date | int | None) -> int:
        actual = self._columns.actual
        latest = self.edge(self.actual_rows, self.steps(actual.table, Span(0, self.arrived)), "max")
        if latest is None:
            when = "" if as_of is None else f" up to {as_of}"
            raise DataError(
                f"{actual.table.label}: {actual.name!r} has no value{when}, so nothing can be "
                "scored. Check `actual`, and that the actuals have arrived."
            )
        return latest


def _counts_steps(spec: Spec) -> bool:
    """Whether the scores depend on how far apart times are, with no `step` to vouch for that."""
    lags = {*spec.methods} - {"mean", "naive"} or spec.needs("scale")
    spans = spec.has_cutoffs or spec.grain or (spec.window and spec.window.last)
    return not spec.step and bool(lags or spans or spec.when_actual_missing == "zero")


def _bounds(
    window: Window, calendar: Calendar, settled: Moment
) -> tuple[Moment | None, Moment | None]:
    """The moment after which the window starts, and its last moment."""
    if window.last:
        return calendar.before(settled, window.last), settled
    after = until = None
    if window.start:
        start = calendar.moment(moment(window.start), "The window's `from`", end=False)
        after = start - 1 if isinstance(start, int) else start - timedelta(microseconds=1)
    if window.end:
        until = calendar.moment(moment(window.end), "The window's `to`", end=True)
    if window.settle:
        until = settled if until is None else min(until, settled)
    return after, until
