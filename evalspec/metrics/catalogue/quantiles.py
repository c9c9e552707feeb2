"""Metrics of quantiles and of the intervals between them."""

from evalspec.metrics.catalogue.parts import (
    LEVEL,
    SCALED,
    over_volume,
    pinball_loss,
    scaled,
    share,
    twice_mean_pinball,
    winkler,
)
from evalspec.metrics.recipe import Recipe, mean, metric
from evalspec.metrics.row import Row


@metric(
    "Mean pinball loss at this quantile; with no number, at the costs' quantile",
    "Rewards the wrong forecast if its quantile is not the costs'",
    aims_at="quantile",
    symmetric=False,
    growth="linear",
    argument=LEVEL,
)
def pinball(row: Row, level: float) -> Recipe:
    return mean(pinball_loss(row, row.at(level), level))


@metric(
    "Weighted interval score: twice the mean pinball loss over the model's levels",
    "Large series decide it, and it depends on which levels a model gives",
    aims_at="distribution",
    symmetric=False,
)
def wis(row: Row) -> Recipe:
    return mean(twice_mean_pinball(row))


@metric(
    "Weighted quantile loss: the sum of `wis` over the sum of absolute actuals",
    "Depends on which levels a model gives",
    aims_at="distribution",
    unit="percent",
    symmetric=False,
)
def wql(row: Row) -> Recipe:
    return over_volume(twice_mean_pinball(row), row)


@metric(
    "Share of actuals inside the central interval of this width, ends included",
    "Says nothing of how wide the interval is",
    unit="percent",
    best="argument",
    bounds=(0, 1),
    symmetric=False,
    argument=LEVEL,
)
def coverage(row: Row, width: float) -> Recipe:
    low, high = row.interval(width)
    return share(f"{low} <= {row.actual} AND {row.actual} <= {high}")


@metric(
    "Winkler's score: the central interval's width, plus a penalty for actuals outside it",
    "Large series decide it",
    symmetric=False,
    argument=LEVEL,
)
def interval_score(row: Row, width: float) -> Recipe:
    return mean(winkler(row, width))


@metric(
    "`interval_score` over the scale of `mase`",
    "Series with a nearly flat history decide it",
    unit="number",
    symmetric=False,
    argument=LEVEL,
    needs=SCALED,
)
def msis(row: Row, width: float) -> Recipe:
    return scaled(winkler(row, width), row.scale)
