"""Where the Tweedie deviance starts and stops being defined, as in scikit-learn."""

import pytest
from sklearn.metrics import mean_tweedie_deviance

import evalspec
from tests.engine.cards import PLAIN, near, one, table


@pytest.mark.parametrize("power", [-1, 0, 1, 1.5, 2, 3])
@pytest.mark.parametrize(("actual", "prediction"), [(0, 1), (-1, 1), (1, 0)])
def test_tweedie_is_undefined_just_where_scikit_learn_refuses(power, actual, prediction):
    name, rows = f"tweedie@{power}", table("y p", (actual, prediction), (2, 3))
    try:
        expected = mean_tweedie_deviance(rows["y"], rows["p"], power=power), None
    except ValueError:
        expected = None, "a value is outside this power's domain"
    found = one(evalspec.run(PLAIN | {"metrics": name, "baseline": "none"}, rows), name)
    assert (found.value, found.undefined) == near(expected)
