"""Student's t against SciPy."""

import polars as pl
import pytest
from scipy import stats

from evalspec.scoring import student

FREEDOMS = [1, 2, 3, 4, 7, 30, 199, 200, 201, 500, 10_000_000]


@pytest.mark.parametrize("confidence", [0.5, 0.8, 0.95, 0.99, 0.9999])
def test_critical_values(confidence):
    expected = stats.t.ppf((1 + confidence) / 2, FREEDOMS)
    found = (
        pl.select(student.criticals(confidence, pl.Series([*FREEDOMS, None]))).to_series().to_list()
    )
    assert found == [*(pytest.approx(t, rel=1e-7) for t in expected), None]


@pytest.mark.parametrize("freedom", FREEDOMS)
def test_tails_are_exact_or_err_on_the_high_side(freedom):
    ts = [-3.0, 0.0, 0.5, 2.0, 4.5, 1e6]
    found = student.tails(pl.Series(ts), pl.Series([freedom] * len(ts))).to_numpy()
    expected = stats.t.sf(ts, freedom)
    assert found == pytest.approx(expected, abs=1e-12 if freedom <= student.EXACT_UP_TO else 1e-3)
    assert all(found[1:] >= expected[1:] - 1e-12)
