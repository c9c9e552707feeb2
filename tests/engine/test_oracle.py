"""Row accounting, baselines, scales, costs and skill against brute force, on ragged data.

The slice by `id` puts each row in a group of its own, so every row's baselines are compared.
"""

import polars as pl
import pytest

from tests.engine.cards import accounts, near, numbers
from tests.engine.oracle import Oracle
from tests.engine.ragged import CLOCKS, SPEC, ragged

CUTOFF, HORIZON = {"cutoff": "c"}, {"horizon": "lead"}
ZERO, OWN_ROWS = {"when_actual_missing": "zero"}, {"when_prediction_missing": "own_rows"}
PAID = {"metrics": ["cost", "total_cost", "mase"]}
FIXED = PAID | {"costs": {"per_unit_high": 1, "per_unit_low": 3}}
BY_ROW = PAID | {"costs": {"per_unit_high": "over", "per_unit_low": "under"}}
SEASONAL = {"baseline": ["trailing_quantile", "seasonal_naive"], "metrics": ["mae"]}
RECENT = SEASONAL | {"slices": ["id"], "season": 2, "window": {"last": 6, "settle": 1}}

# The clock, whether the actuals have their own table, the step of as-of, and the spec's own keys.
CASES = {
    "one table": ("negative", False, None, {"weight": "w"}),
    "cutoffs": ("fives", True, None, CUTOFF | FIXED),
    "cutoffs in one table": ("month ends", False, 32, CUTOFF | {"season": "m"}),
    "horizons": ("quarter hours", True, None, HORIZON | BY_ROW | {"weight": "w"}),
    "latest": ("autumn hours", True, None, CUTOFF | {"keep_forecasts": "latest", "season": 1}),
    "own rows": ("spring hours", False, None, CUTOFF | OWN_ROWS | FIXED),
    "zeros": ("zoned midnights", True, 33, ZERO | {"season": 7}),
    "zeros in one table": ("quarter ends", False, None, ZERO | HORIZON | {"window": {"last": 9}}),
    "mean of series": ("weeks before 1970", True, None, OWN_ROWS | {"average": "series"}),
    "a short reach": ("month starts", True, 34, CUTOFF | RECENT),
    "from and to": ("numbers", False, None, {"window": {"from": 19, "to": 30}, "season": "m"}),
}


@pytest.mark.parametrize("case", CASES)
def test_every_number_agrees(score, seed, case):
    clock, apart, as_of, keys = CASES[case]
    spec = SPEC | keys
    made = ragged(f"{case} {seed}", cutoffs="cutoff" in spec or "horizon" in spec, apart=apart)
    card = score(spec, *made.frames(clock), as_of=as_of and CLOCKS[clock](as_of))
    oracle = Oracle(spec, made.rows, made.actuals, as_of)
    assert accounts(card) == oracle.accounts
    assert numbers(card, ("value", "n", "skill")) == near(oracle.numbers())


@pytest.mark.parametrize(
    ("apart", "keys"),
    [(True, CUTOFF), (True, CUTOFF | {"season": 1}), (True, {"season": 2}), (False, {})],
    ids=["three seasons back", "seven seasons back", "no cutoffs", "one table"],
)
def test_series_without_gaps(score, seed, apart, keys):
    spec = SPEC | keys
    made = ragged(seed, cutoffs="cutoff" in spec, apart=apart, gaps=0)
    card = score(spec, *made.frames("days"), as_of=CLOCKS["days"](33))
    oracle = Oracle(spec, made.rows, made.actuals, 33)
    assert numbers(card, ("value", "n", "skill")) == near(oracle.numbers())


@pytest.mark.parametrize("gaps", [0, 0.15])
def test_one_unnamed_series(score, seed, gaps):
    made = ragged(seed, cutoffs=True, apart=True, gaps=gaps)
    made.rows = [row for row in made.rows if row["s"] == "7"]
    made.actuals = {key: y for key, y in made.actuals.items() if key[0] == "7"}
    spec = SPEC | CUTOFF | {"slices": ["id"]}
    card = score(spec | {"series": []}, *made.frames())
    oracle = Oracle(spec, made.rows, made.actuals, None)
    assert numbers(card, ("value", "n", "skill")) == near(oracle.numbers())


def test_a_key_spelt_two_ways_is_one_series(score, seed, monkeypatch):
    monkeypatch.setattr("evalspec.engine.rows.FEW_ROWS", 0)
    made = ragged(seed, cutoffs=True, apart=True, gaps=0)
    spaced = pl.when(pl.col("t") > 25).then(pl.col("s") + " ").otherwise("s")
    spec = SPEC | CUTOFF | {"slices": ["s", "id"]}
    card = score(spec, *(frame.with_columns(s=spaced) for frame in made.frames()))
    oracle = Oracle(spec, made.rows, made.actuals, None)
    assert numbers(card, ("value", "n", "skill")) == near(oracle.numbers())


def test_a_full_panel_of_cutoffs(score, seed):
    made = ragged(seed, cutoffs=False, apart=True, gaps=0)
    rows = [row for row in made.rows if row["t"] < 30 and row["s"] != "new"]
    rows = [row | {"c": row["t"] - lead} for row in rows for lead in (1, 5)]
    made.rows = [row | {"id": index} for index, row in enumerate(rows)]
    made.actuals = {key: y for key, y in made.actuals.items() if key[0] != "new"}
    card = score(SPEC | CUTOFF, *made.frames())
    oracle = Oracle(SPEC | CUTOFF, made.rows, made.actuals, None)
    assert numbers(card, ("value", "n", "skill")) == near(oracle.numbers())


def test_series_and_their_lookups_as_slices_of_many_rows(score, seed, monkeypatch, tmp_path):
    """Few rows are kept once joined. Many are grouped by a number for each kind of series."""
    made = ragged(seed, cutoffs=True, apart=True)
    (tmp_path / "kinds.csv").write_text("s,kind,brand\n007,a,x\n7, a,y\nflat,,x\nold,b,x\n")
    lookup = {"path": str(tmp_path / "kinds.csv"), "keys": ["s"]}
    slices = ["s", "kind", ["kind", "brand"], ["brand", "horizon"], "region"]
    spec = SPEC | CUTOFF | {"lookups": [lookup], "slices": slices}
    few = numbers(score(spec, *made.frames()), ("value", "n", "low", "skill"))
    monkeypatch.setattr("evalspec.engine.rows.FEW_ROWS", 0)
    assert numbers(score(spec, *made.frames()), ("value", "n", "low", "skill")) == near(few)
