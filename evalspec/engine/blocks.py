"""Cuts the scored times into blocks, over which intervals and tests are taken."""

import math
from dataclasses import dataclass
from typing import Literal

from evalspec.engine.calendar import Calendar
from evalspec.engine.timeline import Span
from evalspec.spec.durations import DAY, WEEK
from evalspec.spec.model import Spec

FEWEST = 4
MOST = 60
MOST_BY_SERIES = 12  # `average: series` keeps sums for every series in every block.
MOST_TICKS = 200
LONG_BLOCKS = 4  # For slicings of very many groups.


@dataclass(frozen=True)
class Blocks:
    """Sums are kept by tick: a whole number of them make a block, and a trend has one a point."""

    kind: Literal["times", "series", "rows"]
    first: int = 0
    length: int = 1  # Of a block, in steps. The last block also takes the remainder.
    count: int = 1
    tick: int = 1
    tests_by_tick: bool = False  # A test of one slice needs more blocks than an interval does.

    @property
    def tick_sql(self) -> str:
        return f"(t - {self.first}) // {self.tick}"

    @property
    def long_block_sql(self) -> str:
        # Comparing is faster than dividing.
        parts = min(LONG_BLOCKS, self.count)
        starts = (self.length * math.ceil(part * self.count / parts) for part in range(1, parts))
        cases = "".join(f" WHEN t < {self.first + at} THEN {i}" for i, at in enumerate(starts))
        return f"CASE{cases} ELSE {parts - 1} END" if cases else "0"


def plan_blocks(spec: Spec, calendar: Calendar | None, scored: Span) -> Blocks:
    if calendar is None:
        series = spec.grain.series if spec.grain and spec.grain.series is not None else spec.series
        return Blocks("series" if series else "rows")
    steps = scored.last - scored.first + 1
    size = calendar.step.microseconds
    day, week = (math.ceil(DAY / size), math.ceil(WEEK / size)) if 0 < size <= DAY else (0, 0)
    most = MOST_BY_SERIES if spec.average == "series" else MOST
    length = _length(steps, day, week, most)
    options = [unit for unit in (day, week) if unit and length % unit == 0] if day else [1]
    if day and steps < FEWEST * day:
        options = [1]
    fitting = [unit for unit in options if steps <= unit * MOST_TICKS and spec.average == "rows"]
    tick = min(fitting, default=length)
    return Blocks("times", scored.first, length, max(steps // length, 1), tick, tick >= day)


def _length(steps: int, day: int, week: int, most: int) -> int:
    """Errors share shocks that last for days, so blocks are as long as their number allows."""
    if week and steps // week >= FEWEST:
        return week * math.ceil(steps // week / most)
    if day:
        unit = day if steps // day >= FEWEST else 1
        return unit * max(steps // unit // FEWEST, 1)
    return max(min(math.isqrt(steps), steps // (2 * FEWEST)), math.ceil(steps / most), 1)
