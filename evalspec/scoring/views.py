"""The sums of the rows that some forecasts share, by group and by block."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import polars as pl

from evalspec.engine.terms import Terms, reduction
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


def _merged(cells: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """Ordered cells, rolled up. A large slicing seldom has a key twice, and is then not copied."""
    repeats = pl.all_horizontal(pl.col(keys) == pl.col(keys).shift())
    found = cells.select(repeats.arg_true()).to_series()
    start, end = (found[0] - 1, found[-1] + 1) if len(found) else (0, 0)
    merged = rolled_up(cells[start:end], keys).sort(keys)
    cells = cells.select(merged.columns)
    return pl.concat([cells[:start], merged, cells[end:]])


class View:
    """`unit` names the cells' column of blocks. With none, each row was its own block.

    The cells are in order of group and unit.
    """

    def __init__(self, cells: pl.DataFrame, groups: int, unit: str | None, terms: Terms) -> None:
        self._unit, self._terms = unit, terms
        by_block = _merged(cells, ["group", unit] if unit else ["group"])
        # A list of blocks for each group: these sum several times as fast as a new grouping does.
        lists = by_block.set_sorted("group").group_by("group", maintain_order=True).agg(pl.all())
        self._lists = aligned(lists, groups).to_dict()
        self._totals: dict[str, pl.Series] = {}
        self._products: dict[tuple[str, str], pl.Series] = {}

    @cached_property
    def blocks(self) -> pl.Series | None:
        return self._lists[self._unit].list.len() if self._unit else None

    def total(self, name: str) -> pl.Series:
        if name not in self._totals:
            blocks = self._lists[name].list
            reductions = {"sum": blocks.sum, "min": blocks.min, "max": blocks.max}
            self._totals[name] = reductions[name[:3]]()
        return self._totals[name]

    def product(self, one: str, other: str) -> pl.Series:
        """For each group, the sum over its blocks of one term times another."""
        if self._unit is None:
            return self.total(self._terms.product(one, other))
        pair = min(one, other), max(one, other)
        if pair not in self._products:
            self._products[pair] = (self._lists[one] * self._lists[other]).list.sum()
        return self._products[pair]


def quantities(totals: Mapping[str, pl.Series], side: Side) -> dict[str, Quantity]:
    return {
        name: Quantity(totals[column], {column: 1.0} if column.startswith("sum_") else {})
        for name, column in side.items()
    }


def reasons(recipe: Recipe, sums: Mapping[str, Quantity], value: pl.Series) -> pl.Series | None:
    """Why each value is undefined, or null where it is not. None if all are defined."""
    if value.is_finite().all(ignore_nulls=False) and not any(
        test(sums).any() for test in recipe.undefined.values()
    ):
        return None
    tests = {
        "it has no forecast on these rows": sums["n"].value.is_null(),
        **{reason: test(sums) for reason, test in recipe.undefined.items()},
        "the numbers are too large to compute with": ~value.is_finite().fill_null(value=False),
    }
    found = (pl.when(pl.lit(failed)).then(pl.lit(reason)) for reason, failed in tests.items())
    return pl.select(pl.coalesce(found)).to_series()


class BySeries(NamedTuple):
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
            if (why := reasons(recipe, sums, score.value)) is not None:
                defined &= why.is_null()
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
        return cls(spread.sort("group", unit), series["group"].filter(imprecise))

    @staticmethod
    def sides(count: int) -> list[Side]:
        return [{"top": f"sum_top{i}", "bottom": "sum_bottom", "n": "sum_n"} for i in range(count)]
