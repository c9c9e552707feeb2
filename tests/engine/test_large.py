"""What only large tables meet, brought about on small ones by lowering the thresholds."""

import polars as pl
import pytest

from evalspec.engine.cubes import Cubes
from tests.engine.cards import accounts, near, numbers
from tests.engine.ragged import SPEC, ragged

SHOWN = ("value", "n", "low", "skill", "skill_low")
PAID = {"metrics": ["total_cost", "mase"], "costs": {"per_unit_high": 1, "per_unit_low": 3}}


@pytest.mark.parametrize("keys", [PAID, {"keep_forecasts": "latest", "average": "series"}])
def test_series_in_batches_and_a_thin_sample(score, seed, monkeypatch, keys):
    spec, frames = SPEC | {"cutoff": "c"} | keys, ragged(seed, cutoffs=True, apart=True).frames()
    whole = score(spec, *frames)
    monkeypatch.setattr("evalspec.engine.rows.FEW_ROWS", 0)
    monkeypatch.setattr("evalspec.engine.plan.SAMPLE", 20)
    monkeypatch.setattr("evalspec.engine.plan.FEW_CELLS", 0)
    monkeypatch.setattr("evalspec.engine.cubes.BYTES_AN_ACTUAL", 10**15)
    batched = score(spec, *frames)
    assert accounts(batched) == accounts(whole)
    assert numbers(batched, SHOWN) == near(numbers(whole, SHOWN))


def test_slicings_that_share_a_cube(score, seed, monkeypatch):
    frames = ragged(seed, cutoffs=False, apart=False).frames()
    apart = score(SPEC, *frames)
    monkeypatch.setattr("evalspec.engine.plan.FEW_CELLS", 0)
    monkeypatch.setattr("evalspec.engine.plan.ROWS_PER_CELL", 1e-9)
    assert numbers(score(SPEC, *frames), SHOWN) == near(numbers(apart, SHOWN))


def test_files_in_the_same_order_do_not_hide_groups_from_the_plan(score, tmp_path, monkeypatch):
    for day in range(40):
        rows = pl.select(item=pl.int_range(2000), t=day, y=1.0, p=2.0)
        rows.write_parquet(tmp_path / f"{day}.parquet")
    planned, filled = [], Cubes.filled
    monkeypatch.setattr("evalspec.engine.plan.SAMPLE", 4000)
    monkeypatch.setattr(Cubes, "filled", lambda c, plans: planned.extend(plans) or filled(c, plans))
    spec = {"data": str(tmp_path), "actual": "y", "predictions": "p", "time": "t", "slices": "item"}
    score(spec | {"baseline": "none"})
    assert ["g0", "long_block"] in [cube.columns for cube in planned]


def test_a_frame_in_uneven_chunks(score):
    rows = pl.select(y=pl.int_range(30_000) % 7, shop=(pl.int_range(30_000) % 3).cast(pl.String))
    rows = rows.with_columns(p=pl.when(pl.col("shop") != "0").then(pl.col("y") * 2 + 1))
    cuts = {"y": 9_001, "shop": 20_003, "p": 14_999}
    chunked = pl.DataFrame([rows[name][:at].append(rows[name][at:]) for name, at in cuts.items()])
    spec = {"actual": "y", "predictions": "p", "slices": "shop"}
    assert chunked.n_chunks() == 2
    assert numbers(score(spec, chunked), SHOWN) == near(numbers(score(spec, rows), SHOWN))
