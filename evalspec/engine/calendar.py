"""Turns times into whole step numbers, so that lags, windows and blocks are plain arithmetic."""

import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from typing import Literal, NamedTuple

import polars as pl

from evalspec.engine import sql
from evalspec.engine.tables import Bound, Value
from evalspec.errors import DataError
from evalspec.spec.durations import DAY, Duration, duration

Moment = int | datetime
Axis = Literal["number", "wall", "instant", "month"]
WALL = pl.col("wall")


class Calendar(NamedTuple):
    axis: Axis
    origin: int  # Step 0 on the axis: a number, microseconds or months. No time is before it.
    size: int
    times: pl.DataFrame  # Each time of any table, in order: `t` and `wall`.
    counts: Mapping[Bound, pl.DataFrame]  # For each table, its own `wall` and `rows` by `t`.
    dated: bool  # Whether every time is a bare date.
    month_ends: bool
    clock: pl.DataFrame | None  # For zoned times: each `instant` in order, and its `wall`.

    @property
    def step(self) -> Duration:
        units = {"number": Duration(number=self.size), "month": Duration(months=self.size)}
        return units.get(self.axis, Duration(microseconds=self.size))

    def sparser(self, table: Bound) -> int:
        """Every how many steps a table has rows, if that is regular and over 1. Else 0."""
        steps = self.counts[table]["t"].unique().sort()
        return gap if len(steps) > 2 and (gap := common_gap(steps)) > 1 else 0

    def steps_of(self, length: str) -> float | None:
        """Hours in zoned data, as steps: a clock change must not stretch them. Else None."""
        span = duration(length)
        if self.axis != "instant" or span.months or (span.microseconds or 1) % DAY == 0:
            return None
        return span.number + span.microseconds / self.size

    def step_of(self, time: Value) -> str:
        """SQL for a time's step number."""
        if self.axis == "month":
            return self._steps(sql.month_number(time.alias))
        if self.axis == "number":
            whole = time.dtype.is_integer()
            return self._steps(time.alias if whole else f"CAST(floor({time.alias}) AS BIGINT)")
        if time.dtype == pl.Date and self.size % DAY == 0 and self.origin % DAY == 0:
            return self._steps(sql.day_number(time.alias), DAY)
        return self._steps(f"epoch_us({time.instant if self.axis == 'instant' else time.alias})")

    def step_at(self, cutoff: Value) -> str:
        """SQL for the last step at or before a time that need not fall on a step."""
        if cutoff.instant and self.clock is not None and self.axis != "instant":
            cutoff = replace(cutoff, alias=_on_clock(cutoff.instant, self.clock))
        if self.axis != "month":
            return self.step_of(cutoff)
        first = self.times["wall"][0]
        if self.month_ends:
            return self._steps(f"({sql.month_number(f'({cutoff.alias} + INTERVAL 1 DAY)')} - 1)")
        earlier = f"({cutoff.alias} - INTERVAL {first.day - 1} DAY)"
        return self._steps(sql.month_number(earlier))

    def _steps(self, position: str, unit: int = 1) -> str:
        offset = f"({position} - ({self.origin // unit}))"
        return offset if self.size == unit else f"({offset} // {self.size // unit})"

    def wall(self, t: int) -> Moment:
        """The time of the first step from `t` on that any table has."""
        return self._walls(pl.Series([t]))[0]

    def label(self, t: int) -> str:
        return self.labels(pl.Series([t]))[0]

    def labels(self, steps: pl.Series) -> list[str]:
        return [
            str(at) if isinstance(at, int) else (at.date() if self.dated else at).isoformat()
            for at in self._walls(steps)
        ]

    def _walls(self, steps: pl.Series) -> list[Moment]:
        found = self.times["t"].search_sorted(steps).clip(upper_bound=self.times.height - 1)
        return self.times["wall"].gather(found).to_list()

    def last_step(self, until: Moment) -> int:
        """The last step at or before a moment, or -1."""
        last = self.times.filter(WALL <= until)["t"].max()  # noqa: SIM300
        return last if isinstance(last, int) else -1

    def moment(self, given: int | date | datetime, what: str, *, end: bool) -> Moment:
        """A time from the spec or an option. A bare date is the start or the end of its day."""
        if isinstance(given, int) != (self.axis == "number"):
            holds = "whole numbers" if self.axis == "number" else "dates"
            raise DataError(f"{what} is {given}, but `time` holds {holds}. Write it as they are.")
        if isinstance(given, int):
            return given
        if isinstance(given, datetime):
            return self._on_the_wall(given, what) if given.tzinfo else given
        return datetime.combine(given, datetime.max.time() if end else datetime.min.time())

    def _on_the_wall(self, zoned: datetime, what: str) -> datetime:
        if self.clock is None:
            raise DataError(f"{what} has a UTC offset, but `time` has no zone. Leave it out.")
        instant = zoned.astimezone(UTC).replace(tzinfo=None)
        index = max(self.clock["instant"].search_sorted(instant, "right") - 1, 0)
        offset: timedelta = self.clock["wall"][index] - self.clock["instant"][index]
        return instant + offset

    def before(self, moment: Moment, length: str) -> Moment:
        """A moment less a length of time. A bare number counts steps, or is itself a time."""
        span = duration(length)
        if isinstance(moment, int):
            if span.microseconds or span.months:
                raise DataError(f"`time` holds whole numbers, so write a bare number for {length}.")
            return moment - span.number
        months = span.months + span.number * self.step.months
        micros = span.microseconds + span.number * self.step.microseconds
        shifted = pl.Series([moment]).dt.offset_by(f"-{months}mo{micros}us")
        is_month_end = (moment + timedelta(1)).day == 1
        if self.month_ends and months and is_month_end:
            shifted = shifted.dt.month_end()
        earlier: datetime = shifted.clip(lower_bound=datetime.min + timedelta(1)).item()
        return earlier


def _on_clock(instant: str, clock: pl.DataFrame) -> str:
    """SQL for an instant as the times' own clocks show it, whatever zone it was written in."""
    at = pl.col("instant").cast(pl.Int64)
    # A change is put midway between two times, which keeps each time on its own side of it.
    marks = clock.select(since=(at + at.shift()) // 2, offset=WALL.cast(pl.Int64) - at)
    (_, first), *later = marks.filter(pl.col("offset").diff().ne_missing(0)).rows()
    cases = "".join(f" WHEN epoch_us({instant}) >= {at} THEN {by}" for at, by in reversed(later))
    offset = f"CASE{cases} ELSE {first} END" if later else first
    return f"make_timestamp(epoch_us({instant}) + {offset})"


def common_gap(positions: pl.Series) -> int:
    return math.gcd(*positions.diff().drop_nulls().unique())


def spelt(moment: Moment) -> str:
    return str(moment).removesuffix(" 00:00:00")
