"""Reduces the scored rows to sums by group and block: the only thing that leaves the engine."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from threading import Lock

import polars as pl

from evalspec.engine import sql
from evalspec.engine.blocks import LONG_BLOCKS
from evalspec.engine.cubes import Cubes
from evalspec.engine.groups import Groups
from evalspec.engine.plan import MANY_GROUPS, Cube, Sizes, plan_cubes, refuse_too_many
from evalspec.engine.rows import Rows
from evalspec.engine.status import IS_SCORED, Status
from evalspec.engine.terms import SUMMANDS, VOLUME, Terms, reduction
from evalspec.metrics.recipe import Term
from evalspec.spec.scope import Slicing

Patterns = frozenset[int]


class Sums:
    """`cells` has the terms by `group`, `pattern` (of forecasts present), `sid` and block.

    They are in order of group, and then of block. They have the terms named in `sliced`, by
    default all, and `overall` has every term for group 0.
    """

    def __init__(
        self,
        rows: Rows,
        terms: Terms,
        slicings: Sequence[Slicing],
        centred: frozenset[int] = frozenset(),
        *,
        sliced: Container[str] | None = None,
        sizes: Sizes | None = None,
    ) -> None:
        self.rows, self.terms, self.slicings = rows, terms, slicings
        self._slicings = [[rows.groupings.of[d] for d in slicing] for slicing in slicings]
        for term in (VOLUME, SUMMANDS):
            terms.name(term)
        self._cubes = Cubes(rows, terms, self._slicings)
        columns = [[grouping.column for grouping in each] for each in self._slicings]
        self.sizes = sizes or Sizes(rows, columns)
        planned = plan_cubes(rows, columns, centred, self.sizes)
        filled = self._cubes.filled(planned)
        self.by_status = self._count(filled[0])
        self._refuse_unscorable()
        filled |= self._cubes.filled(list(self._finer(planned, filled)))
        self._patterns = filled[0].filter(status=Status.SCORED).select("status", *self._cubes.flags)
        self._patterns = self._patterns.unique().sort(pl.all()).with_row_index("pattern")
        self.groups: list[Groups] = []
        self._crossed: dict[tuple[int, ...], pl.DataFrame] = {}
        self._crossing = Lock()
        names = [name for name in terms.additive if sliced is None or name in sliced]
        parts = [
            self._rolled_up(index, filled[index], names if index else [*terms.additive])
            for index in range(len(slicings))
        ]
        self.overall, *others = pl.collect_all(parts, engine="in-memory")
        self.cells = pl.concat([self.overall.drop({*terms.additive} - {*names}), *others])
        rows.joined.series.start_check()  # Scoring, which comes next, keeps only one core busy.

    @property
    def group_count(self) -> int:
        return sum(groups.size for groups in self.groups)

    @cached_property
    def left_out(self) -> dict[str, int]:
        counts = {"outside_window": self.rows.outside_window()}
        for status, (count, _) in sorted(self.by_status.items()):
            if status is not Status.SCORED:
                counts[status.reason] = counts.get(status.reason, 0) + count
        return {reason: count for reason, count in counts.items() if count}

    @cached_property
    def _having(self) -> dict[str, Patterns]:
        return self._cubes.having(self._patterns)

    def shared_by(self, names: Iterable[str]) -> Patterns | None:
        """The patterns in which all of these forecasts are present. None if that is every row."""
        every = frozenset(range(self._patterns.height))
        shared = every.intersection(*(self._having.get(name, every) for name in names))
        return None if shared == every else shared

    def medians(
        self, term: Term, names: Iterable[str], by: list[str], slicings: int
    ) -> pl.DataFrame:
        """A median by `group`, and by `by`. It does not roll up, so each slicing takes a pass."""
        rows, value = self.rows, self.terms.row_value(term)
        having = (rows.forecasts[name].present for name in names if name in rows.forecasts)
        source = sql.only(rows.scored, sql.all_of([f"{value} IS NOT NULL", *having]))
        found = []
        for groups, slicing in zip(self.groups[:slicings], self._slicings, strict=False):
            keys = {each.column: each.tidied for each in slicing} | {name: name for name in by}
            weight = {"w": "w"} if rows.spec.weight else {}
            values = f"SELECT {sql.listed({**keys, **weight, 'x': value})} FROM ({source}) AS r"
            medians = rows.session.fetch(_median_query(values, list(keys), weighted=bool(weight)))
            found.append(groups.numbered(medians.lazy()).select("group", *by, "median"))
        return pl.concat(found).collect(engine="in-memory")

    def crossed(self, slicings: Iterable[int]) -> pl.DataFrame:
        """How the groups of some slicings overlap: a column `in0`, `in1`... each, and `rows`."""
        chosen = tuple(sorted(slicings))
        with self._crossing:  # Two rules may ask at once, and one pass serves both.
            if chosen not in self._crossed:
                self._crossed[chosen] = self._cross(chosen)
        return self._crossed[chosen]

    def _cross(self, chosen: Sequence[int]) -> pl.DataFrame:
        keys = {g.column: g.tidied for index in chosen for g in self._slicings[index]}
        rows, span = self.rows, self.rows.settled.span
        if rows.spec.grain:
            source = rows.scored
        elif rows.timeline.count(rows.columns.data, span) == self.by_status[Status.SCORED][0]:
            # The time alone tells which rows are scored, so no number need be read.
            source = sql.only(rows.outline, f"t BETWEEN {span.first} AND {span.last}")
        else:
            source = sql.only(rows.sliced, IS_SCORED)
        names = ", ".join(keys)
        raw = f"SELECT {names}, count(*) AS n FROM ({source}) AS r GROUP BY {names}"
        cells = rows.session.fetch(f"SELECT {sql.listed(keys)}, n FROM ({raw}) AS g").lazy()
        for index in chosen:
            cells = self.groups[index].numbered(cells).rename({"group": f"in{index}"})
        overlaps = cells.select(*(f"in{index}" for index in chosen), rows="n")
        return overlaps.collect(engine="in-memory")

    def _finer(self, planned: list[Cube], filled: Mapping[int, pl.DataFrame]) -> Iterator[Cube]:
        """Cubes to fill again by tick: rows that are not scored made a slicing look large."""
        for cube in (each for each in planned if "long_block" in each.columns):
            if small := [i for i in cube.slicings if not self._is_large(i, filled[i])]:
                columns = [column for column in cube.columns if column != "long_block"]
                yield Cube([*columns, "tick"], small, cube.is_centred)

    def _is_large(self, index: int, cube: pl.DataFrame) -> bool:
        keys = cube.select("status", *(grouping.column for grouping in self._slicings[index]))
        scored = keys.filter(status=Status.SCORED)
        return any(
            part.n_unique() > MANY_GROUPS for part in (scored.head(20 * MANY_GROUPS), scored)
        )

    def _count(self, cube: pl.DataFrame) -> dict[Status, tuple[int, float]]:
        """The rows and the volume of actuals with each status."""
        sums = (reduction(self.terms.name(term)) for term in (SUMMANDS, VOLUME))
        totals = cube.group_by("status").agg(*sums).iter_rows()
        return {Status(status): (int(count), volume) for status, count, volume in totals}

    def _refuse_unscorable(self) -> None:
        if Status.FAULT in self.by_status:
            self.rows.settled.refuse_fault()
        if Status.SCORED not in self.by_status:
            raise self.rows.settled.nothing_to_score(self.left_out)

    def _rolled_up(self, index: int, cube: pl.DataFrame, terms: list[str]) -> pl.LazyFrame:
        cells = cube.lazy()
        cells = cells.filter(status=Status.SCORED) if len(self.by_status) > 1 else cells
        groups = self._add_groups(index, cells)
        cells = groups.numbered(cells)
        if self._patterns.height > 1:
            patterns = self._patterns.lazy().drop("status")
            cells = cells.join(patterns, on=self._cubes.flags, how="left")
        else:
            cells = cells.with_columns(pattern=pl.lit(0, pl.UInt32))
        units = self._units(cube.columns, is_large=groups.size > MANY_GROUPS)
        keys = ["group", "pattern", *["sid"] * ("sid" in cube.columns), *units]
        order = ["group", *[name for name in ("tick", "sid") if name in keys][:1]]
        cells = cells.with_columns(**units)
        if groups.size * LONG_BLOCKS < cube.height:  # Else there is next to nothing to add up.
            cells = cells.group_by(keys).agg(map(reduction, terms))
        return cells.select(*keys, *terms).sort(order)

    def _add_groups(self, index: int, cube: pl.LazyFrame) -> Groups:
        slicing = {each.name: self.rows.groupings.of[each] for each in self.slicings[index]}
        self.groups.append(Groups.of(cube, slicing, self.group_count))
        refuse_too_many(self.rows, self.group_count)
        return self.groups[-1]

    def _units(self, columns: list[str], *, is_large: bool) -> Mapping[str, pl.Expr]:
        """The `block` for intervals, and the `tick` for trends and tests."""
        blocks = self.rows.blocks
        if blocks.kind != "times":
            return {}
        if "tick" not in columns:
            return dict.fromkeys(("block", "tick"), pl.col("long_block").cast(pl.Int32))
        tick = pl.col("tick").cast(pl.Int32)
        block = (tick // (blocks.length // blocks.tick)).clip(upper_bound=blocks.count - 1)
        if is_large:
            block = tick = block * min(LONG_BLOCKS, blocks.count) // blocks.count
        return {"block": block, "tick": tick}


def _median_query(values: str, keys: list[str], *, weighted: bool) -> str:
    listed = "".join(f"{key}, " for key in keys)
    grouped = f" GROUP BY {', '.join(keys)}" if keys else ""
    if not weighted:
        return f"SELECT {listed}median(x) AS median FROM ({values}) AS v{grouped}"
    # Midway between the first value to reach half the weight and the first to pass it.
    within = f"PARTITION BY {', '.join(keys)}" if keys else ""
    share = f"sum(w) OVER ({within} ORDER BY x) / sum(w) OVER ({within})"
    ends = [f"min(CASE WHEN upto > {half} THEN x END)" for half in (0.5 - 1e-12, 0.5 + 1e-12)]
    shares = sql.extend(values, {"upto": share})
    return f"SELECT {listed}({' + '.join(ends)}) / 2 AS median FROM ({shares}) AS s{grouped}"
