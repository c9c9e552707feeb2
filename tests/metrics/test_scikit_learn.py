"""The metrics against scikit-learn, overall and by group, with and without weights."""

from functools import partial

import numpy as np
import pytest
from sklearn import metrics as sk

from tests.engine.cards import near, one
from tests.metrics.every import METRICS, forecasts, scored

POWERS = (-1, 0, 1, 1.5, 2, 3)
PEERS = {
    "mae": sk.mean_absolute_error,
    "mse": sk.mean_squared_error,
    "rmse": sk.root_mean_squared_error,
    "mape": sk.mean_absolute_percentage_error,
    "r2": sk.r2_score,
    "explained_variance": sk.explained_variance_score,
    "median_ae": sk.median_absolute_error,
    "max_error": lambda y, p, sample_weight: sk.max_error(y, p),
    "rmsle": sk.root_mean_squared_log_error,
    **{f"tweedie@{power}": partial(sk.mean_tweedie_deviance, power=power) for power in POWERS},
    **{f"pinball@{q}": partial(sk.mean_pinball_loss, alpha=q) for q in (0.01, 0.5, 0.9)},
}
NO_PEER = {
    *("wmape", "smape", "bias", "relative_bias", "within", "share_low", "mase", "rmsse"),
    *("wis", "wql", "coverage", "interval_score", "msis", "cost", "total_cost"),
}


@pytest.fixture(scope="module", params=[None, "w", "whole"])
def case(request):
    random = np.random.default_rng(1)
    y = random.gamma(2, 10, 90)
    weights = {"w": random.uniform(0.1, 5, 90), "whole": random.integers(1, 3, 90)}
    groups = [str(i % 7) for i in range(90)]
    rows = forecasts(y, y * random.lognormal(0, 0.4, 90), g=groups, **weights)
    spec = {"metrics": list(PEERS), "predictions": "p", "slices": "g", "weight": request.param}
    return rows, scored(rows, **spec), request.param


def test_every_metric_has_a_peer_or_is_known_to_have_none():
    stems = {name.partition("@")[0] for name in PEERS}
    assert stems | NO_PEER == {metric.name for metric in METRICS.values()}


@pytest.mark.parametrize("name", PEERS)
def test_agreement(case, name):
    rows, card, weight = case
    parts = [({"g": g}, part) for (g,), part in rows.group_by("g")]
    for group, part in [({}, rows), *parts]:
        weights = part[weight].to_numpy() if weight else None
        expected = PEERS[name](part["y"].to_numpy(), part["p"].to_numpy(), sample_weight=weights)
        assert one(card, name, **group).value == near(expected)


def test_the_domains_are_the_same():
    pairs = [(y, p) for y in (-2, -1, -0.5, 0, 2) for p in (-1, -0.5, 0, 3)]
    names = ["rmsle", *(f"tweedie@{power}" for power in POWERS)]
    rows = forecasts(*zip(*pairs, strict=True), g=range(len(pairs)))
    card = scored(rows, metrics=names, predictions="p", slices="g")
    for g, (y, p) in enumerate(pairs):
        for name in names:
            try:
                expected = PEERS[name]([y], [p])
            except ValueError:
                expected = None
            assert one(card, name, g=str(g)).value == near(expected), (name, y, p)
