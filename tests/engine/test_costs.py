"""The two answers as a ratio, as money and squared, and costs that vary by row."""

import pytest

from evalspec.errors import DataError, SpecError
from tests.engine.cards import PLAIN, by, near, one, table

ROWS = table("t y p price", (1, 100, 120, 3), (2, 100, 80, 9), (3, 100, 60, 2), (4, None, 1, None))
ANSWERS = {"if_20pct_high": 40, "if_20pct_low": 120}
SPEC = PLAIN | {"slices": "t", "baseline": "none"}


@pytest.mark.parametrize(
    ("costs", "each", "target"),
    [
        (ANSWERS, [10, 30, 60], 0.75),
        (ANSWERS | {"when_actual_is": 100}, [40, 120, 240], 0.75),
        (ANSWERS | {"when_actual_is": 100, "growth": "quadratic"}, [40, 120, 480], 0.75),
        ({"per_unit_high": 0.5, "per_unit_low": "price - 1"}, [10, 160, 40], 11 / 12.5),
    ],
    ids=["ratio", "money", "quadratic", "by row"],
)
def test_cost_is_the_headline_and_splits_by_side(score, costs, each, target):
    card = score(SPEC | {"costs": costs}, ROWS)
    assert list(by(card, "t", "cost").values()) == near(each)
    assert (card.headline, one(card, "cost").value) == ("cost", near(sum(each) / 3))
    (split,) = card.costs.split
    assert [split.high, split.low] == near([each[0] / 3, sum(each[1:]) / 3])
    assert (card.costs.target_quantile, card.costs.is_money) == (near(target), costs != ANSWERS)


def test_a_negative_cost_on_a_scored_row_is_refused(score):
    with pytest.raises(DataError, match=r"row 3.*per_unit_low \(price - 3\) is missing or neg"):
        score(SPEC | {"costs": {"per_unit_high": 1, "per_unit_low": "price - 3"}}, ROWS)


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ({"metrics": "total_cost"}, "needs money"),
        ({"metrics": "pinball", "costs": ANSWERS | {"growth": "quadratic"}}, "bare pinball"),
        ({"metrics": "max_error", "series": "t", "average": "series"}, "no meaning under"),
    ],
)
def test_a_number_with_no_meaning_is_a_spec_error(score, keys, says):
    with pytest.raises(SpecError, match=says):
        score(SPEC | {"costs": ANSWERS} | keys, ROWS)


@pytest.mark.parametrize("others", [[], ["mae", "bias"]], ids=["alone", "from shared sums"])
@pytest.mark.parametrize(
    ("high", "low", "cost"), [(2, 5, 17), ("w", "w", 10), (1e-9, 1e3, 3000), (1e3, 1e-9, 1000)]
)
def test_a_cost_is_the_same_whatever_else_is_scored(score, others, high, low, cost):
    rows = table("y p w", (10, 14, 1), (10, 6, 3))
    costs = {"per_unit_high": high, "per_unit_low": low}
    spec = PLAIN | {"metrics": ["cost", "pinball@0.9", *others], "costs": costs, "weight": "w"}
    card = score(spec, rows)
    assert one(card, "cost").value == near(cost)
    assert one(card, "pinball@0.9").value == near(2.8)
