"""Every row is scored or left out for the first reason that fits."""

import pytest

from evalspec.errors import DataError
from tests.engine.cards import PLAIN, accounts, codes, near, one, table

NAN = float("nan")
TWO = {"actual": "y", "predictions": ["a", "b"], "metrics": "mae"}
UNEVEN = table("y a b", (10, 11, 14), (20, 22, None), (90, NAN, 60), (5, None, None), (NAN, 1, 1))


def test_each_reason_in_its_order(score):
    rows = table(
        "s t c y p",
        ("a", 0, None, None, None),  # Outside the window, before all else.
        ("a", 1, None, None, None),  # History, although it has no actual.
        ("a", 2, None, 5, None),
        ("a", 3, 1, 6, 60),  # Superseded.
        ("a", 3, 2, 6, 7),
        ("b", 3, 2, 6, None),  # Another series has a prediction by now, so this is not history.
        ("a", 4, 2, None, 9),  # Superseded, although it has no actual.
        ("a", 4, 3, None, 9),
        ("b", 4, 3, None, None),  # No actual comes before no prediction.
        ("a", 5, 3, 8, 11),  # A newer row with no forecast does not supersede it.
        ("a", 5, 4, 8, None),
        ("a", 6, 5, 1, 100),
    )
    spec = {"series": "s", "time": "t", "cutoff": "c", "keep_forecasts": "latest"}
    card = score(PLAIN | spec | {"window": {"from": 1, "to": 5}}, rows)
    assert accounts(card) == {
        "scored": 2,
        "outside_window": 2,
        "history": 2,
        "superseded": 2,
        "no_actual": 2,
        "no_prediction": 2,
    }
    assert (card.rows.read, card.window.start, card.window.end) == (12, 3, 5)
    assert one(card, "mae").value == 2
    assert {"missing-predictions", "missing-actuals"} <= codes(card)


def test_models_share_their_rows_by_default_and_where_comes_first(score):
    card = score(TWO | {"data": {"where": "coalesce(y, 0) <> 5"}}, UNEVEN)
    assert accounts(card) == {"scored": 1, "no_actual": 1, "no_prediction": 2}
    assert [(s.model, s.n, s.value) for s in card.scores] == [
        ("a", 1, 1),
        ("b", 1, 4),
        ("mean", 1, 0),
    ]
    assert one(card, "mae", "a").skill is None
    assert card.window is None


def test_on_own_rows_comparisons_still_use_the_shared_ones(score):
    spec = TWO | {"when_prediction_missing": "own_rows", "baseline": [{"model": "b"}, "mean"]}
    card = score(spec, UNEVEN)
    assert accounts(card) == {"scored": 3, "no_actual": 1, "no_prediction": 1}
    found = [(s.model, s.role, s.n, s.value, s.skill) for s in card.scores]
    assert found == near(
        [
            ("a", "model", 2, 1.5, 0.75),
            ("b", "model", 2, 17, None),
            ("mean", "baseline", 3, 100 / 3, 1 - 40 / 17),
        ]
    )
    assert {(c.model, c.against): (c.n, c.value, c.against_value) for c in card.comparisons} == {
        ("a", "b"): (1, 1, 4),
        ("b", "a"): (1, 4, 1),
        ("a", "mean"): (2, 1.5, 25),
        ("b", "mean"): (2, 17, 40),
    }


def test_a_gap_in_a_baseline_drops_no_row_and_a_taken_name_is_prefixed(score):
    rows = table("y mean old w", (10, 11, 14, 3), (20, 26, None, 1))
    spec = {"actual": "y", "predictions": "mean", "metrics": "mae", "weight": "w"}
    card = score(spec | {"baseline": [{"column": "old"}, "mean"]}, rows)
    assert [(s.model, s.n, s.value, s.skill) for s in card.scores] == [
        ("mean", 2, 2.25, 0.75),
        ("old", 1, 4, None),
        ("baseline_mean", 2, 3.75, 0.375),
    ]
    assert "baseline-incomplete" in codes(card)


@pytest.mark.parametrize(
    ("keys", "row", "says"),
    [
        ({"when_prediction_missing": "fail"}, (1, None, 1), "row 2.*'p' has no prediction"),
        ({"when_actual_missing": "fail"}, (NAN, 1, 1), "row 2.*the actual is missing"),
        ({"weight": "w"}, (1, 1, -1), "row 2.*weight 'w' is missing or negative"),
        ({}, (1, float("inf"), 1), "row 2.*'p' is inf"),
        ({"data": {"where": "w = 2"}}, (None, 1, 2), "Nothing .* can be scored.* 1 no_actual"),
    ],
    ids=["prediction", "actual", "weight", "infinity", "nothing left"],
)
def test_a_faulty_row_is_refused_with_its_place(score, keys, row, says):
    with pytest.raises(DataError, match=says):
        score(PLAIN | keys, table("y p w", (1.0, 2.0, 1), row))
