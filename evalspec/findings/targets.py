"""How far each model is from the quantile that it should hit: its own, else the costs'."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from evalspec.engine.models import Forecast
from evalspec.findings.slice_tests import beyond
from evalspec.scoring import probes
from evalspec.scoring.scorer import Question
from evalspec.scoring.study import Study


class Aim(NamedTuple):
    model: str
    level: float | None  # None where it follows each row's costs.
    below: Question
    at_or_below: Question
    is_own: bool


def main_aim(study: Study, model: Forecast) -> Aim | None:
    """The one quantile that is tested on every slice."""
    costs, levels = study.spec.costs, list(model.row.quantiles)
    own = model.declared.level if model.declared and not levels else None
    if own is None and costs and costs.growth == "linear":
        if costs.target is None and not levels:
            shares = (probes.costs_below, probes.costs_at_or_below)
            below, at_or_below = (study.test(share, [model.name]) for share in shares)
            return Aim(model.name, None, below, at_or_below, is_own=False)
        least, most = (levels[0], levels[-1]) if levels else (1e-9, 1 - 1e-9)
        if costs.target is not None and least <= costs.target <= most:
            return _aim(study, model.name, costs.target, is_own=False)
    own = min(levels, key=lambda level: abs(level - 0.5)) if levels else own
    return _aim(study, model.name, own, is_own=True) if own else None


def cheaper_if(study: Study, model: Forecast) -> pl.Series | None:
    """By group, the way to move the forecast, where it misses the costs' quantile by the margin.

    A bias cannot tell this: with unequal costs, a forecast that is too high on average may still
    be cheaper higher. Linear costs fall until the share of actuals covered reaches the quantile.
    """
    aim, costs = main_aim(study, model), study.spec.costs
    if not (aim and costs and costs.growth == "linear") or aim.level != costs.target:
        return None
    effect, margin = pl.col("effect"), pl.col("margin")
    way = pl.when(effect > margin).then(pl.lit("lower")).when(effect < -margin)
    return tested(study, aim).select_seq(way.then(pl.lit("higher"))).to_series()


def other_aims(study: Study, model: Forecast) -> Iterator[Aim]:
    """A quantile model's levels, which are tested overall."""
    if model.row.quantiles:
        for level, (below, at_or_below) in study.calibration(model).items():
            yield Aim(model.name, level, below, at_or_below, is_own=True)


def _aim(study: Study, name: str, level: float, *, is_own: bool) -> Aim:
    shares = (replace(share, argument=level) for share in (probes.below, probes.at_or_below))
    below, at_or_below = (study.test(share, [name]) for share in shares)
    return Aim(name, level, below, at_or_below, is_own)


def tested(study: Study, aim: Aim) -> pl.DataFrame:
    """By group, `value` is the share nearest to the `level`. A positive effect is too high."""
    below, at_or_below = (study.with_interval(each) for each in (aim.below, aim.at_or_below))
    level = study.targets(aim.model) if aim.level is None else pl.lit(aim.level)
    is_high = pl.col("value") > pl.col("level")
    nearest = (
        pl.when(is_high).then(pl.col(name)).otherwise(pl.lit(at_or_below[name])).alias(name)
        for name in ("value", "error", "low", "high")
    )
    spread = (pl.col("level") * (1 - pl.col("level"))).sqrt()
    # If every actual falls on one side the blocks show no spread, but chance still has some.
    error = pl.max_horizontal("error", spread / pl.col("n").sqrt())
    found = below.with_columns_seq(level=level).with_columns_seq(*nearest, is_high=is_high)
    found = found.with_columns_seq(error=pl.when(pl.col("error").is_not_null()).then(error))
    gap = pl.col("value") - pl.col("level")
    effect = pl.when("is_high").then(gap).otherwise(gap.clip(upper_bound=0))
    return beyond(found, effect, spread * study.spec.tolerance)
