"""A spec that scores the whole catalogue, so that a new metric meets every test."""

import numpy as np
import polars as pl

import evalspec
from evalspec.metrics.catalogue import CATALOGUE

METRICS = {
    f"{name}@{metric.argument.example:g}" if metric.argument else name: metric
    for name, metric in CATALOGUE.items()
}
SPEC = {
    "actual": "y",
    "predictions": {"p": {"quantiles": {0.05: "lo", 0.5: "p", 0.95: "hi"}}},
    "series": "s",
    "time": "t",
    "cutoff": "c",
    "metrics": list(METRICS),
    "baseline": "naive",
    "costs": {"per_unit_high": 1, "per_unit_low": 3},
}
HISTORY = (3.0, 5.0, 1.0)  # Changes of 2 and 4: the scale is 3, and the squared scale is 10.


def forecasts(y, p, lo=None, hi=None, **more):
    """One row a time, all forecast from the end of the history."""
    y, p = np.array(y, float), np.array(p, float)
    lo, hi = p * 0.5 if lo is None else lo, p * 1.5 if hi is None else hi
    keys = {"s": "a", "t": np.arange(len(y)) + len(HISTORY), "c": len(HISTORY) - 1}
    return pl.DataFrame({"y": y, "p": p, "lo": lo, "hi": hi, **keys, **more})


def scored(rows, history=HISTORY, **spec):
    past = pl.DataFrame({"t": range(len(history)), "y": history})
    past = rows.select("s").unique().join(past, how="cross")
    return evalspec.run(SPEC | spec, pl.concat([rows, past], how="diagonal_relaxed"))


def values(card, model="p", **group):
    return {s.metric: s.value for s in card.scores if (s.model, s.slice) == (model, group)}
