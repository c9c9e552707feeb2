"""Python's own formatting is the oracle for both ways to round a column."""

import random

import polars as pl
import pytest

from evalspec.scoring.rounding import MANY_VALUES, rounded, settled

CORNERS = [0.0, -0.0, 1.0, 0.1, -1000.0, 0.99999999996, 1.0000000005, 0.12345678905, 2.5e-12, None]


@pytest.mark.parametrize("count", [100, MANY_VALUES])
@pytest.mark.parametrize("largest", [8, 14])
def test_ten_digits(count, largest):
    rng = random.Random(count)
    values = [rng.uniform(-1, 1) * 10 ** rng.randint(-8, largest) for _ in range(count)] + CORNERS
    found = rounded(pl.Series(values)).to_list()
    assert list(map(repr, found)) == [repr(None if v is None else settled(v)) for v in values]


def test_the_tiniest_and_the_endless_stay_what_they_are():
    ordinary = [1.0] * MANY_VALUES
    assert rounded(pl.Series([3e-200, *ordinary]))[0] == pytest.approx(3e-200, rel=1e-12, abs=0)
    assert rounded(pl.Series([3e-305, *ordinary]))[0] == pytest.approx(3e-305, rel=1e-9, abs=0)
    assert rounded(pl.Series([float("inf"), *ordinary]))[0] == float("inf")
    assert rounded(pl.Series([float("nan"), *ordinary])).is_nan()[0]
