"""The interval of a model's skill against itself, one window earlier."""

from math import exp, hypot, sqrt
from statistics import mean, stdev

import evalspec
from tests.engine.cards import PLAIN, near, table

STUDENT_3 = 3.182446305284  # The 97.5% point of Student's t with 3 degrees of freedom.


def test_the_interval_joins_the_relative_errors_of_both_windows():
    earlier, later = [10, 14, 6, 18], [5, 6, 8, 5]
    rows = table("t y p", *((t, 100, 100 + miss) for t, miss in enumerate(earlier + later)))
    gate = {"metric": "mae", "against": "previous_window", "min_skill": -0.1, "confident": True}
    card = evalspec.run(PLAIN | {"time": "t", "window": {"last": 4}, "gates": [gate]}, rows)
    ratio = mean(later) / mean(earlier)
    relative = (stdev(misses) / sqrt(4) / mean(misses) for misses in (earlier, later))
    factor = exp(STUDENT_3 * hypot(*relative))
    (found,) = (each for each in card.comparisons if each.against == "previous_window")
    expected = (1 - ratio, 1 - ratio * factor, 1 - ratio / factor)
    assert (found.skill, found.low, found.high) == near(expected)
    assert (card.gates[0].passed, card.gates[0].observed) == (True, found.low)
