"""Do the slice findings stay quiet on a healthy model, and speak on a flawed one?

`python benchmarks/findings.py` simulates 100 nights from fixed seeds. Each night scores eight weeks
of skewed demand in 500 slices, with shocks that a date shares and that last for days.
"""

import argparse
import math
import sys
from collections import Counter

import numpy as np
import polars as pl

import evalspec

CATEGORIES, STORES, PRODUCTS = 10, 10, 40  # With the cross and the series, these make 500 slices.
SERIES, DAYS, HISTORY = 340, 56, 7
WEEKDAYS = np.array([0.8, 0.8, 0.85, 0.95, 1.2, 1.5, 0.9])
PERSISTENCE, SHOCK, OWN_SHOCK = 0.6, 0.08, 0.05
SHAPE = 4  # Of the gamma noise on each day's rate. Lower is more skewed.
SHORTFALL = 0.3
FLAWED = {"category": "0"}
MOST_FALSE, FEWEST_FOUND = 0.1, 0.9
SLICE_CODES = ("biased-slice", "off-target-slice", "weak-slice")
SPEC = {
    "actual": "units",
    "series": "item",
    "time": "date",
    "season": 7,
    "window": {"last": "8w"},
    "slices": ["category", "store", ["store", "category"], "product", "item"],
}
# What each kind of model is judged by, and the finding that should name its flaw.
MODELS = {
    "mean": ({"metrics": "rmse"}, "biased-slice"),
    "q75": ({"costs": {"if_20pct_high": 1, "if_20pct_low": 3}}, "off-target-slice"),
}


def shocks(rng: np.random.Generator, days: int, count: int, size: float) -> np.ndarray:
    """Factors with a mean of 1, each of which remembers the day before."""
    levels = rng.normal(0, size, (days, count))
    for day in range(1, days):
        levels[day] = PERSISTENCE * levels[day - 1] + math.sqrt(1 - PERSISTENCE**2) * levels[day]
    return np.exp(levels - size**2 / 2)


def night(seed: int) -> pl.DataFrame:
    """Demand, with its true mean and its true 75th percentile. No model sees the shocks."""
    rng, days = np.random.default_rng(seed), HISTORY + DAYS
    item = np.arange(SERIES)
    category = item % CATEGORIES
    mean = np.outer(WEEKDAYS[np.arange(days) % 7], rng.lognormal(2, 1, SERIES))
    shared = shocks(rng, days, 1, SHOCK) * shocks(rng, days, CATEGORIES, OWN_SHOCK)[:, category]
    units = mean * shared * rng.gamma(SHAPE, 1 / SHAPE, mean.shape)
    draws = shocks(rng, 1, 200_000, math.hypot(SHOCK, OWN_SHOCK))
    q75 = np.quantile(draws * rng.gamma(SHAPE, 1 / SHAPE, draws.shape), 0.75)
    labels = {"item": item, "category": category, "store": item // 10 % STORES}
    labels["product"] = item % PRODUCTS
    return pl.DataFrame(
        {
            "date": np.repeat(np.datetime64("2025-01-06") + np.arange(days, dtype="m8[D]"), SERIES),
            **{name: np.tile(values, days) for name, values in labels.items()},
            "units": units.ravel(),
            "mean": mean.ravel(),
            "q75": mean.ravel() * q75,
        }
    )


def slice_warnings(table: pl.DataFrame, model: str) -> list[tuple[str, dict]]:
    card = evalspec.run({**SPEC, **MODELS[model][0], "predictions": model}, data=table)
    assert sum(slicing.count for slicing in card.slicings) == 500
    return [(each.code, each.slice) for each in card.findings if each.code in SLICE_CODES]


def simulate(nights: int, model: str) -> Counter:
    """On how many nights a healthy model was accused, and a flaw was found, and found alone."""
    tally, code = Counter(), MODELS[model][1]
    for seed in range(nights):
        table = night(seed)
        tally["false"] += bool(slice_warnings(table, model))
        cut = pl.when(category=0).then(1 - SHORTFALL).otherwise(1)
        warnings = slice_warnings(table.with_columns(pl.col(model) * cut), model)
        tally["found"] += (code, FLAWED) in warnings
        tally["alone"] += [group for each, group in warnings if each == code] == [FLAWED]
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=100)
    nights, is_met = parser.parse_args().nights, True
    print(f"Of {nights} nights:  false warning  flaw found  as the only group")
    for model in MODELS:
        tally = simulate(nights, model)
        print(f"{model:<14}{tally['false']:>15}{tally['found']:>12}{tally['alone']:>19}")
        is_met &= tally["false"] <= MOST_FALSE * nights and tally["found"] >= FEWEST_FOUND * nights
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
