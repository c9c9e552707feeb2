"""Specs written in a line or two, for the tests of the loader."""

from pathlib import Path

import pytest

from evalspec.errors import SpecError
from evalspec.spec.loader import parse_spec

SMALLEST = "data: d.csv\nactual: y\npredictions: p\n"
FULL = """\
name: full
description: Every key
data:
  path: d.csv
  columns: {margin: price - 1}
  where: price > 0
  null_values: ["?"]
actuals_from: d.csv
lookups: {path: l.csv, keys: s}
actual: y
predictions:
  a: p
  b: {column: q, aims_at: 0.75}
  c: {quantiles: {0.9: q, 0.5: p, 0.1: p}}
series: s
time: t
horizon: h
step: 1d
season: 7
weight: price
metrics: [wape, mase, pinball@0.75, coverage@0.8, {name: short, mean_of: actual > prediction}]
average: rows
baseline: [naive, {column: price}, {model: a}]
slices: [kind, horizon, size_decile, [s, {period: week}], {column: price, edges: [2, 3]}]
costs: {per_unit_high: 1, per_unit_low: margin, growth: linear, currency: EUR, note: Rough}
window: {from: 2025-01-08, to: 2025-01-28, settle: 1d}
keep_forecasts: latest
when_prediction_missing: own_rows
when_actual_missing: zero
confidence: 0.9
tolerance: 0.05
gates:
  - {metric: mae, each: {column: price, buckets: 2}, max: 9, min_rows: 2}
  - {metric: cost, model: b, against: a, min_skill: 0, confident: true}
  - {metric: mae, group: {kind: NO}, min: 0}
  - {max_age: 2d}
accept: {finding: biased, reason: Known, until: 2027-06-30, model: a}
"""


def loaded(text, file="s.yaml", folder=Path()):
    return parse_spec(text if isinstance(text, bytes) else text.encode(), file, folder)


def refusal(text):
    with pytest.raises(SpecError) as raised:
        loaded(text)
    return str(raised.value)


def write_tables(folder):
    """The files that `SMALLEST` and `FULL` name."""
    rows = [
        f"{series},2025-01-{day:02},1,{day % 5},{day % 4},{day % 3 + 2},{day % 3 + 1}"
        for series in "ab"
        for day in range(1, 29)
    ]
    (folder / "d.csv").write_text("\n".join(["s,t,h,y,p,q,price", *rows, ""]))
    (folder / "l.csv").write_text("s,kind\na,NO\nb,SE\n")
