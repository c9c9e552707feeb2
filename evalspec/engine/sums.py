"""Reduces the scored rows to sums by group and block: the only thing that leaves the engine."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from evalspec.engine import sql
from evalspec.engine.blocks import LONG_BLOCKS
from evalspec.engine.groupings import Grouping
from evalspec.engine.kinds import Kinds
from evalspec.engine.plan import MANY_GROUPS, Cube, block_columns, plan_cubes, refuse_too_many
from evalspec.engine.rows import Rows
from evalspec.engine.status import IS_SCORED, Status
from evalspec.metrics.recipe import Term
from evalspec.metrics.row import Row, UnsuitableError
from evalspec.spec.scope import Slicing

CUBES_A_PASS = 6
BITS = 60
VOLUME = Term("abs(y)", weighted=False)
SUMMANDS = Term("summands", weighted=False)
FIRST, LAST = Term("t", "min", weighted=False), Term("t_last", "max", weighted=False)
Patterns = frozenset[int]


class Terms:
    """The distinct aggregates to compute, each under a short name."""

    def __init__(self, *, weighted: bool) -> None:
        self._weighted = weighted
        self._names: dict[tuple[str, str], str] = {}
        self._values: dict[str, str] = {}

    def name(self, term: Term) -> str:
        return self._name(self.row_value(term), term.reduce)

    def product(self, one: str, other: str) -> str:
        """The sum of two terms' product on each row, for when each row is its own block."""
        factors = sorted(
            value for value in (self._values[one], self._values[other]) if value != "1"
        )
        both = " * ".join(f"({value})" for value in factors)
        return self._name(both if len(factors) == 2 else "".join(factors) or "1", "sum")

    def row_value(self, term: Term) -> str:
        if not (term.weighted and self._weighted):
            return term.sql
        if term.reduce != "sum":
            return f"CASE WHEN w > 0 THEN {term.sql} END"
        return "w" if term.sql == "1" else f"w * ({term.sql})"

    def _name(self, value: str, reduce: str) -> str:
        name = self._names.setdefault((value, reduce), f"{reduce}_{len(self._names)}")
        self._values[name] = value
        return name

    @property
    def additive(self) -> dict[str, tuple[str, str]]:
        """Those that roll up from a cube: all but medians."""
        return {name: key for key, name in self._names.items() if key[1] != "median"}


def reduction(name: str) -> pl.Expr:
    """How a term of `Terms` rolls up."""
    column = pl.col(name)
    return {"sum": column.sum, "min": column.min, "max": column.max}[name[:3]]()


@dataclass(frozen=True)
class Groups:
    """The groups of one slicing. Groups are numbered through all slicings, with overall as 0."""

    start: int
    keys: pl.DataFrame  # In order, as the engine has them.
    labels: pl.DataFrame  # The same as text, under the dimensions' names.
    size: int

    @property
    def texts(self) -> pl.Series:
        """Each group as JSON."""
        return (
            self.labels.to_struct().struct.json_encode() if self.labels.width else pl.Series(["{}"])
        )


class Sums:
    """`cells` has the terms by `group`, `pattern` (of forecasts present), `sid` and block.

    They are in order of group, and then of block.
    """

    def __init__(
        self,
        rows: Rows,
        terms: Terms,
        slicings: Sequence[Slicing],
        centred: frozenset[int] = frozenset(),
    ) -> None:
        self.rows, self.terms, self.slicings = rows, terms, slicings
        self._optional = [each for each in rows.forecasts.values() if rows.may_be_absent(each)]
        self._flags = [f"has{word}" for word in range(-(-len(self._optional) // BITS))]
        self._slicings = [[rows.groupings[d] for d in slicing] for slicing in slicings]
        for term in (VOLUME, SUMMANDS, FIRST, LAST):
            terms.name(term)
        cubes = plan_cubes(rows, [[g.column for g in each] for each in self._slicings], centred)
        filled = {i: cube for plan, cube in self._filled(cubes) for i in plan.slicings}
        self.by_status = self._count(filled[0])
        # Rows that are not scored can make a slicing look large enough for long blocks.
        too_coarse = [
            Cube(
                [*(c for c in plan.columns if c != "long_block"), "tick"], [index], plan.is_centred
            )
            for plan in cubes
            for index in plan.slicings
            if "long_block" in plan.columns and not self._is_large(index, filled[index])
        ]
        filled |= {plan.slicings[0]: cube for plan, cube in self._filled(too_coarse)}
        self._patterns = filled[0].filter(status=Status.SCORED).select("status", *self._flags)
        self._patterns = self._patterns.unique().sort(pl.all()).with_row_index("pattern")
        self.groups: list[Groups] = []
        self._crossed: dict[tuple[int, ...], pl.DataFrame] = {}
        self.cells = pl.concat(self._rolled_up(i, filled[i]) for i in range(len(self._slicings)))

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
        patterns = self._patterns.to_dict(as_series=False)
        return {
            forecast.name: frozenset(
                pattern
                for pattern, flags in enumerate(patterns[self._flags[index // BITS]])
                if flags >> index % BITS & 1
            )
            for index, forecast in enumerate(self._optional)
        }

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
            found.append(_numbered(medians, groups).select("group", *by, "median"))
        return pl.concat(found)

    def crossed(self, slicings: Iterable[int]) -> pl.DataFrame:
        """How the groups of some slicings overlap: a column `in0`, `in1`... each, and `rows`."""
        chosen = tuple(sorted(slicings))
        if chosen not in self._crossed:
            self._crossed[chosen] = self._cross(chosen)
        return self._crossed[chosen]

    def _cross(self, chosen: Sequence[int]) -> pl.DataFrame:
        keys = {g.column: g.tidied for index in chosen for g in self._slicings[index]}
        rows = self.rows
        source = rows.scored if rows.spec.grain else sql.only(rows.sliced, IS_SCORED)
        names = ", ".join(keys)
        raw = f"SELECT {names}, count(*) AS n FROM ({source}) AS r GROUP BY {names}"
        cells = rows.session.fetch(f"SELECT {sql.listed(keys)}, n FROM ({raw}) AS g")
        for index in chosen:
            cells = _numbered(cells, self.groups[index]).rename({"group": f"in{index}"})
        return cells.select(*(f"in{index}" for index in chosen), rows="n")

    def _is_large(self, index: int, cube: pl.DataFrame) -> bool:
        keys = cube.select("status", *(grouping.column for grouping in self._slicings[index]))
        scored = keys.filter(status=Status.SCORED)
        return any(
            part.n_unique() > MANY_GROUPS for part in (scored.head(20 * MANY_GROUPS), scored)
        )

    def _filled(self, cubes: list[Cube]) -> Iterable[tuple[Cube, pl.DataFrame]]:
        plain = [cube for cube in cubes if not cube.is_centred]
        passes = [plain[i : i + CUBES_A_PASS] for i in range(0, len(plain), CUBES_A_PASS)]
        for together in [*passes, *([cube] for cube in cubes if cube.is_centred)]:
            kinds = Kinds(self.rows, together)
            columns = list(dict.fromkeys(c for cube in kinds.cubes for c in cube.columns))
            source = kinds.added_to(self._centred(together[0]))
            cells = self.rows.session.fetch(self._query(source, kinds.cubes, columns))
            for cube, coded in zip(together, kinds.cubes, strict=True):
                own = [pl.col(f"not_{c}") == int(c not in coded.columns) for c in columns]
                part = cells.filter(*own) if len(together) > 1 else cells
                part = part.select(*coded.columns, "status", *self._flags, *self.terms.additive)
                yield cube, kinds.decoded(part)

    def _query(self, source: str, cubes: list[Cube], columns: list[str]) -> str:
        rows, terms = self.rows, self.terms.additive
        units = block_columns(rows)
        inner = {name: units.get(name, name) for name in [*columns, "status"]}
        for word, name in enumerate(self._flags):
            bits = enumerate(self._optional[word * BITS : (word + 1) * BITS])
            inner[name] = " + ".join(
                f"CASE WHEN {each.present} THEN CAST({1 << bit} AS BIGINT) ELSE 0 END"
                for bit, each in bits
            )
        aggregates = {}
        for name, (value, reduce) in terms.items():
            is_count = value == "1" or (value == SUMMANDS.sql and not rows.spec.grain)
            inner[name] = f"CAST({value} AS DOUBLE)" if reduce == "sum" else value
            aggregates[name] = "CAST(count(*) AS DOUBLE)" if is_count else f"{reduce}({name})"
        always = ["status", *self._flags]
        # A set that is listed twice would give each of its cells twice.
        distinct = {frozenset(cube.columns): cube.columns for cube in cubes}
        sets = ", ".join(f"({', '.join([*each, *always])})" for each in distinct.values())
        marks = {f"not_{name}": f"grouping({name})" for name in columns if len(cubes) > 1}
        grouped = (
            f"SELECT {', '.join([*columns, *always])}, {sql.listed(marks | aggregates)} "
            f"FROM (SELECT {sql.listed(inner)} FROM ({source}) AS r) AS r "
            f"GROUP BY GROUPING SETS ({sets})"
        )
        outer = {name: rows.tidied.get(name, name) for name in [*columns, *always, *marks, *terms]}
        return f"SELECT {sql.listed(outer)} FROM ({grouped}) AS g"

    def _centred(self, cube: Cube) -> str:
        """The rows with the centres that variances are taken about."""
        centres = {Row.actual_centre: "y"}
        for forecast in self.rows.forecasts.values():
            try:
                centres[forecast.row.centre] = forecast.row.prediction
            except UnsuitableError:
                continue
        if not cube.is_centred:
            return sql.extend(self.rows.sql, dict.fromkeys(centres, "0"))
        keys = [grouping.tidied for grouping in self._slicings[cube.slicings[0]]]
        keys += ["sid"] * (self.rows.spec.average == "series")
        over = f"OVER (PARTITION BY {', '.join(['status', *keys])})"
        return sql.extend(
            self.rows.sql, {n: f"avg({value}) {over}" for n, value in centres.items()}
        )

    def _count(self, cube: pl.DataFrame) -> dict[Status, tuple[int, float]]:
        """The rows and the volume of actuals with each status."""
        sums = (reduction(self.terms.name(term)) for term in (SUMMANDS, VOLUME))
        totals = cube.group_by("status").agg(*sums).iter_rows()
        self.by_status = {Status(status): (int(count), volume) for status, count, volume in totals}
        if Status.FAULT in self.by_status:
            self.rows.settled.refuse_fault()
        if Status.SCORED not in self.by_status:
            raise self.rows.settled.nothing_to_score(self.left_out)
        return self.by_status

    def _rolled_up(self, index: int, cube: pl.DataFrame) -> pl.DataFrame:
        if len(self.by_status) > 1:
            cube = cube.filter(status=Status.SCORED)
        groups = self._add_groups(index, cube)
        cells = _numbered(cube, groups)
        if self._patterns.height > 1:
            cells = cells.join(self._patterns.drop("status"), on=self._flags)
        else:
            cells = cells.with_columns(pattern=pl.lit(0, pl.UInt32))
        units = self._units(cells.columns, is_large=groups.size > MANY_GROUPS)
        keys = ["group", "pattern", *["sid"] * ("sid" in cube.columns), *units]
        cells = cells.with_columns(**units)
        cells = cells.select(*keys, *self.terms.additive)
        if groups.size * LONG_BLOCKS < cells.height:  # Else there is next to nothing to add up.
            cells = cells.group_by(keys).agg(map(reduction, self.terms.additive))
        return cells.sort("group", *[name for name in ("tick", "sid") if name in keys][:1])

    def _add_groups(self, index: int, cube: pl.DataFrame) -> Groups:
        slicing = self._slicings[index]
        keys = _in_order(cube, slicing)
        names = (dimension.name for dimension in self.slicings[index])
        labels = {n: g.label(keys[g.column]) for n, g in zip(names, slicing, strict=True)}
        size = keys.height if slicing else 1
        self.groups.append(Groups(self.group_count, keys, pl.DataFrame(labels), size))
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


def _in_order(cube: pl.DataFrame, slicing: Sequence[Grouping]) -> pl.DataFrame:
    if not slicing:
        return pl.DataFrame()
    keys = cube.select(grouping.column for grouping in slicing).unique()
    order: list[pl.Expr] = []
    for name, dtype in keys.schema.items():
        if dtype == pl.String:  # So that 2 comes before 10.
            order.append(pl.col(name).cast(pl.Float64, strict=False))
        order.append(pl.col(name))
    return keys.sort(order, nulls_last=True)


def _numbered(cells: pl.DataFrame, groups: Groups) -> pl.DataFrame:
    if not groups.keys.width:
        return cells.with_columns(group=pl.lit(0, pl.UInt32))
    numbers = groups.keys.with_row_index("group", groups.start)
    return cells.join(numbers, on=groups.keys.columns, nulls_equal=True)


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
