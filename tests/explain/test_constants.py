"""The best constants, against brute force, NumPy, SciPy and scikit-learn."""

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize_scalar
from scipy.stats import expectile
from sklearn import metrics

import evalspec
from evalspec.explain.explanation import explain
from evalspec.spec.loader import spec_from

RATIO = {"if_20pct_high": 1, "if_20pct_low": 3}
BY_ROW = {"per_unit_high": "high", "per_unit_low": "low"}


@pytest.fixture
def spec_of(tmp_path):
    def build(columns, **keys):
        pl.DataFrame(columns).write_parquet(tmp_path / "d.parquet")
        usual = {"data": str(tmp_path / "d.parquet"), "actual": "y", "predictions": "y"}
        return spec_from(usual | keys)

    return build


def awkward(seed, n=60):
    """Skewed, with ties, zeros, negatives, and some weights and costs of 0."""
    rng = np.random.default_rng(seed)
    return {
        "y": np.round(rng.gamma(1, 6, n) - 2),
        "w": rng.integers(0, 4, n) * 0.3,
        "high": rng.integers(0, 3, n) * 1.5,
        "low": rng.uniform(0, 9, n),
        "shop": rng.choice(["a", "b", "c"], n),
    }


def losses(table, power):
    y, w = table["y"], table["w"]
    sold = y != 0

    def cost(c):
        return np.sum(w * np.where(c > y, table["high"], table["low"]) * abs(c - y) ** power)

    return {
        "rmse": lambda c: np.sum(w * (c - y) ** 2),
        "mae": lambda c: np.sum(w * abs(c - y)),
        "mape": lambda c: np.sum(w[sold] * abs((c - y[sold]) / y[sold])),
        "cost": cost,
    }


def least(loss, y):
    """A linear loss is least at some actual; a smooth one is searched for."""
    searched = minimize_scalar(loss, bounds=(y.min(), y.max()), options={"xatol": 1e-10})
    return min(searched.fun, *map(loss, y))


@pytest.mark.parametrize(("growth", "power"), [("linear", 1), ("quadratic", 2)])
@pytest.mark.parametrize("seed", range(3))
def test_no_other_constant_does_better(spec_of, seed, growth, power):
    table = awkward(seed)
    costs = BY_ROW | {"growth": growth}
    found = explain(spec_of(table, weight="w", series="shop", costs=costs))
    for name, loss in losses(table, power).items():
        assert loss(found.best_constant[name]) == pytest.approx(least(loss, table["y"]), rel=1e-9)

    shops = [{k: v[table["shop"] == shop] for k, v in table.items()} for shop in "abc"]
    for name in ("mae", "cost"):
        total = sum(least(losses(shop, power)[name], shop["y"]) for shop in shops)
        assert found.within_series.scores[name][name] == pytest.approx(total / table["w"].sum())


def test_constants_and_scores_match_outside_oracles(spec_of):
    y = np.random.default_rng(1).lognormal(3, 1, 101)
    found = explain(spec_of({"y": y}, costs=RATIO, metrics=["wape", "pinball@0.9", "smape"]))
    best = found.best_constant
    assert best["rmse"] == pytest.approx(y.mean())
    assert best["mae"] == best["wape"] == pytest.approx(np.median(y))
    for name, level in (("cost", 0.75), ("pinball@0.9", 0.9)):
        assert best[name] == pytest.approx(np.quantile(y, level, method="averaged_inverted_cdf"))
    for name, scores in found.scores.items():
        flat = np.full_like(y, best[name])
        assert scores["rmse"] == pytest.approx(metrics.root_mean_squared_error(y, flat))
        assert scores["mape"] == pytest.approx(metrics.mean_absolute_percentage_error(y, flat))
        assert scores["cost"] == pytest.approx(2 * metrics.mean_pinball_loss(y, flat, alpha=0.75))
    assert "Left out, with no exact best constant: SMAPE." in found.notes


@pytest.mark.parametrize("offset", [0, -1e8])
def test_quadratic_costs_ask_for_an_expectile(spec_of, offset):
    table = awkward(4)
    costs = RATIO | {"growth": "quadratic"}
    found = explain(spec_of(table | {"y": table["y"] + offset}, weight="w", costs=costs))
    wanted = offset + expectile(table["y"], 0.75, weights=table["w"])
    assert found.best_constant["cost"] == pytest.approx(wanted, rel=1e-9)


@pytest.mark.parametrize("growth", ["linear", "quadratic"])
@pytest.mark.parametrize(("high", "low", "wanted"), [(0, 1, 9), (1, 0, 2)])
def test_a_free_side_asks_for_an_extreme(spec_of, growth, high, low, wanted):
    costs = {"per_unit_high": high, "per_unit_low": low, "growth": growth}
    found = explain(spec_of({"y": [2, 5, 9]}, costs=costs))
    assert found.best_constant["cost"] == wanted
    assert found.training.objectives == {}


def test_a_tie_gives_the_middle_of_the_range(spec_of):
    found = explain(spec_of({"y": [1, 2, 3, 10], "w": [0.1] * 4}, weight="w", costs=RATIO))
    assert (found.best_constant["mae"], found.best_constant["cost"]) == (2.5, 6.5)


def test_mape_has_no_best_constant_when_nothing_sold(spec_of):
    found = explain(spec_of({"y": [0, 0]}))
    assert (found.best_constant["mape"], found.best_constant["mae"]) == (None, 0)
    assert found.scores["mae"] == {"rmse": 0, "mae": 0, "mape": None, "relative_bias": None}


def test_a_series_that_sells_nothing_is_still_judged(spec_of):
    found = explain(spec_of({"y": [0, 0, 2, 8], "shop": list("aabb")}, series="shop"))
    assert found.within_series.scores["mape"]["mae"] == 6 / 4


def test_the_grain_is_summed_first(spec_of):
    table = {"y": [1, 2, 10, 20], "shop": list("abab"), "t": [1, 1, 2, 2]}
    found = explain(spec_of(table, series="shop", time="t", grain={"series": []}))
    assert (found.best_constant["rmse"], found.best_constant["mape"]) == (16.5, 3)


@pytest.mark.parametrize("metric", ["mase", "rmsse", "total_cost"])
def test_a_run_scores_no_neighbour_of_the_constant_better(spec_of, metric):
    rng = np.random.default_rng(2)
    days = pl.DataFrame({"shop": ["a"] * 12 + ["b"] * 12, "t": [*range(12)] * 2}).with_columns(
        y=rng.gamma(2, [1] * 12 + [30] * 12), w=rng.uniform(0, 5, 24), ahead=pl.lit(1)
    )
    table = pl.concat([days, days.filter(shop="b").with_columns(ahead=pl.lit(2))])
    keys = {"series": "shop", "time": "t", "horizon": "ahead", "weight": "w", "metrics": metric}
    keys |= {"costs": {"per_unit_high": 1, "per_unit_low": 2}, "window": {"from": 5}}
    best = explain(spec_of(table, **keys)).best_constant[metric]

    tried = {"best": best, "lower": best * 0.99, "higher": best * 1.01}
    card = evalspec.run(spec_of(table.with_columns(**tried), **keys, predictions=list(tried)))
    values = {s.model: s.value for s in card.scores if s.metric == metric}
    assert values["best"] <= min(values["lower"], values["higher"])
