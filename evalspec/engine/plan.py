"""Chooses the cubes: as few groupings of the rows as will serve every slicing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from evalspec.engine import sql
from evalspec.engine.rows import Rows
from evalspec.engine.status import IS_SCORED
from evalspec.errors import DataError

MOST_SCORES = 100_000_000
MANY_GROUPS = 1000
SAMPLE = 30_000
FEW_CELLS = 100_000
ROWS_PER_CELL = 80  # Keeping one more cell costs about as much as grouping this many rows again.


@dataclass
class Cube:
    columns: list[str]  # What it groups by: slice columns, and the unit that blocks are made of.
    slicings: list[int] = field(default_factory=list)  # The ones that roll up from it.
    is_centred: bool = False


def block_columns(rows: Rows) -> dict[str, str]:
    blocks, span = rows.blocks, rows.settled.span
    if blocks.kind != "times":
        return {}
    tick = blocks.tick_sql
    if rows.timeline.count(rows.columns.data, span) < rows.count:  # History would add cells.
        tick = f"CASE WHEN t BETWEEN {span.first} AND {span.last} THEN {tick} END"
    return {"tick": tick, "long_block": blocks.long_block_sql}


def plan_cubes(
    rows: Rows, slicings: Sequence[list[str]], centred: frozenset[int], sizes: "Sizes"
) -> list[Cube]:
    by_series, by_time = _series_column(rows), rows.blocks.kind == "times"
    if _scores(rows, sum(map(sizes.likely, slicings))) > MOST_SCORES / 4:
        refuse_too_many(rows, sum(_count_groups(rows, columns) for columns in slicings))
    cubes: list[Cube] = []
    finest_first = [(-sizes.seen(columns), -len(columns), i) for i, columns in enumerate(slicings)]
    for *_, index in sorted(finest_first):
        unit = ["long_block" if sizes.seen(slicings[index]) > MANY_GROUPS else "tick"] * by_time
        own = Cube([*slicings[index], *by_series, *unit], [index], index in centred)
        alike = [
            c for c in cubes if not (c.is_centred or own.is_centred) and {*unit} <= {*c.columns}
        ]
        added = [sizes.added(cube, own) for cube in alike]
        if added and min(added) <= rows.count / ROWS_PER_CELL:
            cube = alike[added.index(min(added))]
            cube.columns = list(dict.fromkeys([*cube.columns, *own.columns]))
            cube.slicings.append(index)
        else:
            cubes.append(own)
    return cubes


def _series_column(rows: Rows) -> list[str]:
    return ["sid"] * (rows.blocks.kind == "series" or rows.spec.average == "series")


def refuse_too_many(rows: Rows, groups: int) -> None:
    if _scores(rows, groups) > MOST_SCORES:
        raise DataError(
            f"{rows.spec.origin.place('slices')}: {groups:,} groups would give over the limit of "
            f"{MOST_SCORES:,} scores. Use fewer or coarser slices."
        )


def _scores(rows: Rows, groups: float) -> float:
    return groups * len(rows.forecasts) * len(rows.spec.measures)


def _count_groups(rows: Rows, columns: list[str]) -> int:
    groups = (
        f"SELECT DISTINCT {', '.join(columns) or 1} FROM ({rows.sliced}) AS r WHERE {IS_SCORED}"
    )
    return int(rows.session.fetch(f"SELECT count(*) FROM ({groups}) AS g").item())


class Sizes:
    """Numbers of groups, judged from a sample of the rows at scored times."""

    def __init__(self, rows: Rows, slicings: Sequence[list[str]]) -> None:
        columns = [*{name for each in slicings for name in each}, *_series_column(rows)]
        self._rows = rows.count
        self._sample = pl.DataFrame()
        # So few rows are grouped for each slicing sooner than they are sampled.
        self.are_unknown = rows.count * len(slicings) <= FEW_CELLS
        self._known: dict[frozenset[str], tuple[int, float]] = {}
        if not {*columns} - {"sid"} or self.are_unknown:
            return
        span, stride = rows.settled.span, max(rows.count // SAMPLE, 1)
        selected = {name: name for name in columns} | block_columns(rows)
        some = rows.columns.data.thinned(rows.session, rows.outline, stride)
        sample = rows.session.fetch(
            f"SELECT {sql.listed(selected)} FROM ({some}) AS r "
            f"WHERE t BETWEEN {span.first} AND {span.last} LIMIT {5 * SAMPLE}"
        )
        self._sample = sample.select(pl.col(name).hash(i) for i, name in enumerate(sample.columns))

    def seen(self, columns: list[str]) -> int:
        return self._count(columns)[0]

    def likely(self, columns: list[str]) -> float:
        return self._count(columns)[1]

    def added(self, cube: Cube, other: Cube) -> float:
        """How many more cells one cube for both would have than the two apart."""
        if {*other.columns} <= {*cube.columns}:
            return 0
        if self.are_unknown:
            return math.inf
        both = self._count([*cube.columns, *other.columns])[1]
        return both - self._count(cube.columns)[1] - self._count(other.columns)[1]

    def _count(self, columns: list[str]) -> tuple[int, float]:
        key = frozenset(columns)
        if not key or self._sample.is_empty():
            return 1, 1
        if key not in self._known:
            first, *others = (self._sample[name] for name in key)
            for other in others:
                first ^= other
            counts = first.unique_counts()
            once, twice = int((counts == 1).sum()), int((counts == 2).sum())
            # Chao's estimate: groups that were seen once tell how many were not seen.
            estimate = len(counts) + once * (once - 1) / (2 * (twice + 1))
            self._known[key] = len(counts), min(estimate, self._rows)
        return self._known[key]
