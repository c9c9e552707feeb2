"""When errors share a date, 95% intervals still hold the truth about 95% of the time."""

from datetime import date
from math import pi, sqrt

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

import evalspec
from tests.engine.cards import PLAIN

WORLDS, SERIES, DAYS = 500, 6, 56
# Errors are normal with mean 0. The model's have a deviation of 5 and the rival's of 10.
MAE = 5 * sqrt(2 / pi)
TRUE_VALUES = {"mae": MAE, "rmse": 5, "wmape": MAE / 100, "bias": 0, "cost": 2 * MAE}
TRUE_SKILL = 0.5
SPEC = PLAIN | {
    "metrics": list(TRUE_VALUES),
    "costs": {"per_unit_high": 1, "per_unit_low": 3},
    "baseline": {"column": "rival"},
    "slices": "world",
}


def worlds(memory):
    """Each world is one replication. A day's shock hits all its series, and lingers by `memory`."""
    random, shape = np.random.default_rng(3), (WORLDS, SERIES, DAYS)

    def errors():
        news = random.normal(size=(WORLDS, 1, DAYS + 20))
        shocks = lfilter([sqrt(1 - memory**2)], [1, -memory], news)[..., 20:]
        return (4 * shocks + 3 * random.normal(size=shape)).ravel()

    world, s, day = (each.ravel() for each in np.indices(shape))
    y, own = random.uniform(50, 150, world.size), errors()
    rival = 2 * (0.6 * own + 0.8 * errors())
    rows = pl.DataFrame({"world": world, "s": s, "y": y, "p": y + own, "rival": y + rival})
    return rows.with_columns(t=date(2025, 1, 6) + pl.duration(days=pl.Series(day)))


def coverage(card):
    scores = card.to_polars().filter(slicing="world", model="p")
    truth = pl.col("metric").replace_strict(TRUE_VALUES, return_dtype=pl.Float64)
    held = scores.group_by("metric").agg(
        value=truth.is_between("low", "high").mean(),
        skill=pl.lit(TRUE_SKILL).is_between("skill_low", "skill_high").mean(),
        worlds=pl.col("low").count(),
    )
    assert set(held["worlds"]) == {WORLDS}
    rates = held.unpivot(["value", "skill"], index="metric", value_name="rate").drop_nulls()
    return {(metric, what): rate for metric, what, rate in rates.iter_rows()}


@pytest.mark.parametrize(("memory", "average"), [(0, "rows"), (0.5, "rows"), (0.5, "series")])
def test_blocks_of_time_hold_the_truth(memory, average):
    spec = SPEC | {"series": ["world", "s"], "time": "t", "average": average}
    rates = coverage(evalspec.run(spec, worlds(memory)))
    assert len(rates) == 9
    assert all(0.90 <= rate <= 0.98 for rate in rates.values()), rates


def test_the_simulation_defeats_intervals_that_take_rows_as_independent():
    rates = coverage(evalspec.run(SPEC, worlds(0.5)))
    assert max(rates.values()) < 0.85, rates
