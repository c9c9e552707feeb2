"""Several forecasts' sums end to end, so that a formula and its variance are worked out once."""

from collections.abc import Mapping, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple, Self

import polars as pl

from evalspec.metrics.quantity import Quantity
from evalspec.scoring import student
from evalspec.scoring.views import Side, View

FEWEST_BLOCKS = 3
Held = tuple[View, Mapping[str, pl.Series], Sequence[Side]]  # The mapping has any medians.


class Counts(NamedTuple):
    n: pl.Series
    freedom: pl.Series  # Null where the blocks are too few.
    critical: pl.Series
    correction: pl.Series  # Of the variance, for its being taken about the estimate.

    @classmethod
    def of(cls, held: list[Held], rows: pl.Series, confidence: float) -> Self:
        n = rows.fill_null(0).cast(pl.Int64)
        found = [view.blocks for view, _, _ in held if view.blocks is not None]
        blocks = pl.select(pl.min_horizontal(n, _joined(found))).to_series() if found else n
        freedom = where(blocks - 1, blocks >= FEWEST_BLOCKS)
        return cls(n, freedom, student.criticals(confidence, freedom), blocks / freedom)


def stacked(held: list[Held], side: int, with_slopes: bool) -> dict[str, Quantity]:
    """One side's sums for all subjects, end to end. A slope's key is each subject's column."""
    sums = {}
    for role in held[0][2][side]:
        columns = tuple(sides[side][role] for _, _, sides in held)
        values = _joined(
            [
                medians[name] if name in medians else view.total(name)
                for (view, medians, _), name in zip(held, columns, strict=True)
            ]
        )
        varies = with_slopes and columns[0].startswith("sum_")
        sums[role] = Quantity(values, {columns: 1.0} if varies else {})
    return sums


def variance_of(estimate: Quantity, known: pl.Series, held: list[View]) -> pl.Series:
    variance = gross = known * 0.0
    for one, other in combinations_with_replacement(estimate.slopes, 2):
        product = _joined([v.product(a, b) for v, a, b in zip(held, one, other, strict=True)])  # type: ignore[call-overload]
        part = product * estimate.slopes[one] * estimate.slopes[other]
        variance += part if one == other else part * 2.0
        gross = gross + part if one == other else gross
    is_real = variance > gross * 1e-14  # Less is what rounding left of terms that cancel.
    return variance if is_real.all() else variance.abs() * is_real.cast(pl.Float64)


def _joined(parts: list[pl.Series]) -> pl.Series:
    return parts[0] if len(parts) == 1 else pl.concat(parts, rechunk=True)


def where(values: pl.Series, keep: pl.Series) -> pl.Series:
    if keep.all(ignore_nulls=False):
        return values
    return pl.select(pl.when(pl.lit(keep)).then(pl.lit(values))).to_series()
