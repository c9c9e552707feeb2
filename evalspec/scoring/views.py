"""The sums of the rows that some forecasts share, by group and by block."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from evalspec.engine.sums import Terms, reduction
from evalspec.metrics.quantity import Quantity
from evalspec.metrics.recipe import Recipe

Side = Mapping[str, str]  # A recipe's names for its terms, to their columns for one forecast.
MEAN_OF_SERIES = Recipe(
    {},
    lambda sums: sums["top"] / sums["bottom"],
    {"it is undefined for every series": lambda sums: sums["bottom"].value == 0},
)


def aligned(frame: pl.DataFrame, groups: int) -> pl.DataFrame:
    """One row for each group, in order. Those that have no rows are null."""
    if frame.height < groups:
        every = pl.select(group=pl.int_range(groups, dtype=pl.UInt32))
        frame = every.join(frame, on="group", how="left")
    return frame if frame["group"].is_sorted() else frame.sort("group")


def rolled_up(cells: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    terms = [name for name in cells.columns if name[:4] in ("sum_", "min_", "max_")]
    return cells.group_by(keys).agg(map(reduction, terms))


class View:
    """`unit` names the cells' column of blocks. With none, each row was its own block."""

    def __init__(self, cells: pl.DataFrame, groups: int, unit: str | None, terms: Terms) -> None:
        self._cells, self._groups, self._unit, self._terms = cells, groups, unit, terms
        self._products: dict[tuple[str, str], pl.Series] = {}

    @cached_property
    def totals(self) -> dict[str, pl.Series]:
        return aligned(rolled_up(self._cells, ["group"]), self._groups).to_dict()

    @cached_property
    def _by_block(self) -> pl.DataFrame:
        return rolled_up(self._cells, ["group", self._unit or "group"]).sort("group")

    @cached_property
    def blocks(self) -> pl.Series | None:
        if self._unit is None:
            return None
        return aligned(self._by_block.group_by("group").len(), self._groups)["len"]

    def prepare(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Compute, all at once, the products that will be asked for."""
        new = [pair for pair in dict.fromkeys(map(_unordered, pairs)) if pair not in self._products]
        if self._unit is None:
            self._products |= {pair: self.totals[self._terms.product(*pair)] for pair in new}
        elif new:
            columns = self._by_block.to_dict()
            products = {str(i): columns[a] * columns[b] for i, (a, b) in enumerate(new)}
            summed = pl.DataFrame({"group": columns["group"], **products}).group_by("group").sum()
            found = aligned(summed, self._groups).drop("group").get_columns()
            self._products |= dict(zip(new, found, strict=True))

    def product(self, one: str, other: str) -> pl.Series:
        """For each group, the sum over its blocks of one term times another."""
        return self._products[_unordered((one, other))]


def _unordered(pair: tuple[str, str]) -> tuple[str, str]:
    return min(pair), max(pair)


def quantities(totals: Mapping[str, pl.Series], side: Side) -> dict[str, Quantity]:
    return {
        name: Quantity(totals[column], {column: 1.0} if column.startswith("sum_") else {})
        for name, column in side.items()
    }


def reasons(recipe: Recipe, sums: Mapping[str, Quantity], value: pl.Series) -> pl.Series:
    """Why each value is undefined, or null where it is not."""
    if value.is_finite().all(ignore_nulls=False) and not any(
        test(sums).any() for test in recipe.undefined.values()
    ):
        return pl.repeat(None, len(value), dtype=pl.String, eager=True)
    tests = {
        "it has no forecast on these rows": sums["n"].value.is_null(),
        **{reason: test(sums) for reason, test in recipe.undefined.items()},
        "the numbers are too large to compute with": ~value.is_finite().fill_null(value=False),
    }
    found = (pl.when(pl.lit(failed)).then(pl.lit(reason)) for reason, failed in tests.items())
    return pl.select(pl.coalesce(found)).to_series()


@dataclass(frozen=True)
class BySeries:
    """Restates a mean of the series' scores as a plain ratio of sums by block.

    Each series' score is spread over its blocks by their share of its rows, plus the pull that
    each block has on it. Summed over series, that gives the mean and its interval alike.
    """

    cells: pl.DataFrame
    imprecise: pl.Series  # The groups that hold a series whose sums must be taken again.

    @classmethod
    def of(
        cls,
        cells: pl.DataFrame,
        unit: str,
        recipe: Recipe,
        sides: Sequence[Side],
        medians: Mapping[str, pl.DataFrame],
    ) -> "BySeries":
        keys = ["group", "sid"]
        used = {column for side in sides for column in side.values()} - {*medians}
        parts = rolled_up(cells.select(*{*keys, unit}, *used), [*{*keys, unit}])
        series = rolled_up(parts, keys)
        for column, found in medians.items():
            series = series.join(found.rename({"median": column}), on=keys, how="left")
        totals = series.to_dict()
        columns, pulls = {"rows": totals[sides[0]["n"]]}, {}
        defined, imprecise = columns["rows"] > 0, columns["rows"] < 0
        share = pl.col(sides[0]["n"]) / pl.col("rows")
        for index, side in enumerate(sides):
            sums = quantities(totals, side)
            score = recipe.formula(sums)
            defined &= reasons(recipe, sums, score.value).is_null()
            imprecise |= recipe.imprecise(sums) if recipe.imprecise else False
            columns[f"score{index}"] = score.value
            pull = pl.col(f"score{index}") * share
            for term, slope in score.slopes.items():
                columns[f"slope{index}{term}"] = slope + score.value * 0
                pull += pl.col(f"slope{index}{term}") * pl.col(str(term))
            pulls[f"sum_top{index}"] = pull
        scored = series.select(keys).with_columns(**columns).filter(defined)
        spread = parts.join(scored, on=keys).select(
            *{"group", unit}, sum_bottom=share, sum_n=sides[0]["n"], **pulls
        )
        return cls(spread, series["group"].filter(imprecise))

    @staticmethod
    def sides(count: int) -> list[Side]:
        return [{"top": f"sum_top{i}", "bottom": "sum_bottom", "n": "sum_n"} for i in range(count)]
