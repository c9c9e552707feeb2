"""Small tables and shorthands for the tests of findings."""

from datetime import date

import numpy as np
import polars as pl

import evalspec
from evalspec.findings.of_spec import spec_findings
from evalspec.spec.loader import spec_from

LOW_IS_DEAR = {"if_20pct_high": 1, "if_20pct_low": 3}
HIGH_IS_DEAR = {"if_20pct_high": 3, "if_20pct_low": 1}
EQUAL = {"if_20pct_high": 2, "if_20pct_low": 2}
TIMED = {"series": "item", "time": "day"}
NOISE = 0.2


def demand(items=40, days=42, seed=0):
    """`p` is both the mean and the median of `y`, and `q75` its 75th percentile."""
    item, day = (grid.ravel() for grid in np.meshgrid(np.arange(items), np.arange(days)))
    mean = (20.0 + item % 7) * (1 + 0.5 * np.sin(day))
    noise = np.random.default_rng(seed).normal(1, NOISE, mean.shape)
    labels = {"item": item, "category": item % 10, "store": item // 10 % 4}
    values = {"y": mean * noise, "p": mean, "q75": mean * (1 + 0.6745 * NOISE)}
    return pl.DataFrame(
        {"day": np.datetime64(date(2025, 1, 6)) + day.astype("timedelta64[D]"), **labels, **values}
    )


def scaled(table, factor, where=True, columns="p"):
    return table.with_columns(pl.col(columns) * pl.when(where).then(factor).otherwise(1))


def findings(table, actuals=None, as_of=None, **spec):
    spec = {"actual": "y", "predictions": "p", **spec}
    return evalspec.run(spec, pl.DataFrame(table, strict=False), actuals, as_of=as_of).findings


def found(code, table, **spec):
    return [each for each in findings(table, **spec) if each.code == code]


def without_data(code, **spec):
    loaded = spec_from({"data": "absent.csv", "actual": "y", "predictions": "p", **spec})
    return [each for each in spec_findings(loaded) if each.code == code]
