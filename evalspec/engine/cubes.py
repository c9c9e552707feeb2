"""Fills the planned cubes: the one query that reduces all rows, for several cubes at once."""

import math
from collections.abc import Sequence

import polars as pl

from evalspec.engine import sql
from evalspec.engine.groupings import Grouping
from evalspec.engine.kinds import Kinds
from evalspec.engine.plan import Cube, block_columns
from evalspec.engine.rows import Rows
from evalspec.engine.terms import SUMMANDS, Terms
from evalspec.metrics.row import Row, UnsuitableError

CUBES_A_PASS = 6
BITS = 60
BYTES_AN_ACTUAL = 90  # In the hash tables of two joins.
MOST_BATCHES = 16  # Each may have to scan all the rows.


class Cubes:
    """A cell also has `status`, and `flags`: a bit for each forecast that a row may lack."""

    def __init__(self, rows: Rows, terms: Terms, slicings: Sequence[list[Grouping]]) -> None:
        self._rows, self._terms, self._slicings = rows, terms, slicings
        self._optional = [each for each in rows.forecasts.values() if rows.may_be_absent(each)]
        self.flags = [f"has{word}" for word in range(-(-len(self._optional) // BITS))]

    def having(self, patterns: pl.DataFrame) -> dict[str, frozenset[int]]:
        """For each forecast that a row may lack, the rows of some `flags` in which it is there."""
        words = patterns.to_dict(as_series=False)
        return {
            forecast.name: frozenset(
                pattern
                for pattern, flags in enumerate(words[self.flags[index // BITS]])
                if flags >> index % BITS & 1
            )
            for index, forecast in enumerate(self._optional)
        }

    def filled(self, cubes: Sequence[Cube]) -> dict[int, pl.DataFrame]:
        """For each slicing of some cubes, its cube's cells."""
        found: dict[int, pl.DataFrame] = {}
        plain = [cube for cube in cubes if not cube.is_centred]
        passes = [plain[i : i + CUBES_A_PASS] for i in range(0, len(plain), CUBES_A_PASS)]
        for together in [*passes, *([cube] for cube in cubes if cube.is_centred)]:
            kinds = Kinds(self._rows, together)
            columns = list(dict.fromkeys(c for cube in kinds.cubes for c in cube.columns))
            source = kinds.added_to(self._centred(together[0]))
            parts = [source] if together[0].is_centred else self._in_batches(source)
            queries = (self._query(part, kinds.cubes, columns) for part in parts)
            cells = pl.concat(map(self._rows.session.fetch, queries))
            for cube, coded in zip(together, kinds.cubes, strict=True):
                own = [pl.col(f"not_{c}") == (c not in coded.columns) for c in columns]
                part = cells.filter(*own) if len(together) > 1 else cells
                part = part.select(*coded.columns, "status", *self.flags, *self._terms.additive)
                found |= dict.fromkeys(cube.slicings, kinds.decoded(part))
        return found

    def _in_batches(self, source: str) -> list[str]:
        """Ranges of series whose actuals fit in memory. A join that spills takes thrice as long."""
        rows = self._rows
        series, actuals = rows.joined.series, rows.columns.actual.table
        is_joined = rows.columns.actuals or rows.spec.methods
        if not (series.numbers and rows.spec.time and is_joined) or rows.is_kept or rows.spec.grain:
            return [source]
        held = rows.timeline.count(actuals, rows.joined.extent.span_of(actuals)) * BYTES_AN_ACTUAL
        count = min(math.ceil(held / rows.session.memory), MOST_BATCHES)
        if count <= 1:
            return [source]
        size = math.ceil(series.count / count)
        ranges = (f"sid BETWEEN {at + 1} AND {at + size}" for at in range(0, series.count, size))
        return [sql.only(source, each) for each in ranges]

    def _query(self, source: str, cubes: list[Cube], columns: list[str]) -> str:
        rows, terms = self._rows, self._terms.additive
        units = block_columns(rows)
        inner = {name: units.get(name, name) for name in [*columns, "status"]}
        for word, name in enumerate(self.flags):
            bits = enumerate(self._optional[word * BITS : (word + 1) * BITS])
            inner[name] = " + ".join(
                f"CASE WHEN {each.present} THEN CAST({1 << bit} AS BIGINT) ELSE 0 END"
                for bit, each in bits
            )
        aggregates = {}
        for name, (value, reduce) in terms.items():
            if blend := self._terms.blend(name):
                aggregates[name] = blend
                continue
            is_count = value == "1" or (value == SUMMANDS.sql and not rows.spec.grain)
            inner[name] = f"CAST({value} AS DOUBLE)" if reduce == "sum" else value
            aggregates[name] = "CAST(count(*) AS DOUBLE)" if is_count else f"{reduce}({name})"
        always = ["status", *self.flags]
        # A set that is listed twice would give each of its cells twice.
        distinct = {frozenset(cube.columns): cube.columns for cube in cubes}
        sets = ", ".join(f"({', '.join([*each, *always])})" for each in distinct.values())
        marks = {f"not_{name}": f"grouping({name}) = 1" for name in columns if len(cubes) > 1}
        grouped = (
            f"SELECT {', '.join([*columns, *always])}, {sql.listed(marks | aggregates)} "
            f"FROM (SELECT {sql.listed(inner)} FROM ({source}) AS r) AS r "
            f"GROUP BY GROUPING SETS ({sets})"
        )
        tidied = rows.groupings.tidied
        outer = {name: tidied.get(name, name) for name in [*columns, *always, *marks, *terms]}
        return f"SELECT {sql.listed(outer)} FROM ({grouped}) AS g"

    def _centred(self, cube: Cube) -> str:
        """The rows with the centres that variances are taken about."""
        centres = {Row.actual_centre: "y"}
        for forecast in self._rows.forecasts.values():
            try:
                centres[forecast.row.centre] = forecast.row.prediction
            except UnsuitableError:
                continue
        if not cube.is_centred:
            return sql.extend(self._rows.sql, dict.fromkeys(centres, "0"))
        keys = [grouping.tidied for grouping in self._slicings[cube.slicings[0]]]
        keys += ["sid"] * (self._rows.spec.average == "series")
        over = f"OVER (PARTITION BY {', '.join(['status', *keys])})"
        return sql.extend(
            self._rows.sql, {n: f"avg({value}) {over}" for n, value in centres.items()}
        )
