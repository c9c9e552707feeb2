"""Repeats and gaps are found by a sum of hashes. Sets of steps are the oracle."""

import random
from contextlib import closing

import polars as pl
import pytest

from evalspec import DataError
from evalspec.engine.duck import DuckDB
from evalspec.engine.session import Resources, query_for
from evalspec.engine.slots import Slots
from tests.engine.cards import PLAIN, table

SERIES = PLAIN | {"series": "s", "time": "t"}


@pytest.mark.parametrize("baseline", ["none", "naive"], ids=["checked last", "checked first"])
@pytest.mark.parametrize(
    "times",
    [[0, 1, 1, 3], [0, 0, 3, 3], [0, 1, 1, 1, 4], [0, 2, 2, 2, 4, 5]],
    ids=["one", "two", "three times", "the same sum of times"],
)
def test_a_repeat_that_makes_up_for_a_gap(score, times, baseline):
    rows = [("whole", t, 1, 2) for t in range(9)] + [("odd", t, 1, 2) for t in times]
    with pytest.raises(DataError, match=r"s = 'odd', t = \d is there [23] times"):
        score(SERIES | {"baseline": baseline}, table("s t y p", *rows))


def test_a_repeat_is_named_before_the_trouble_that_the_sums_meet(score):
    rows = table("s t y p", ("a", 1, 1.0, 2.0), ("a", 1, 1.0, float("inf")))
    with pytest.raises(DataError, match="is there 2 times"):
        score(SERIES | {"baseline": "none"}, rows)


def test_the_steps_of_one_series_at_random(tmp_path):
    rng = random.Random(0)
    with closing(DuckDB(tmp_path, Resources())) as session:
        for _ in range(60):
            start = rng.choice([0, 59, 2**40])
            steps = list(range(start, start + rng.randint(1, 7)))
            for _ in range(rng.randint(0, 2)):
                steps[rng.randrange(len(steps))] = start + rng.randrange(9)
            slots = Slots(session, query_for(session, t=pl.Series(steps)), [], "t")
            repeats = len({*steps}) < len(steps)
            assert slots.may_repeat() == repeats, steps
            assert repeats or slots.has_gaps == (max(steps) - min(steps) >= len(steps)), steps


def test_a_repeat_in_the_previous_window(score):
    rows = table("s t y p", *(("a", t, 1, 2) for t in [0, 1, 1, 2, 3, 4, 5]))
    gate = {"metric": "mae", "against": "previous_window", "min_skill": 0}
    spec = {"metrics": "mae", "baseline": "none", "window": {"last": 3}, "gates": [gate]}
    with pytest.raises(DataError, match="t = 1 is there 2 times"):
        score(SERIES | spec, rows)
