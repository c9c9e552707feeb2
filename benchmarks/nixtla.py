"""Scores a real statsforecast cross-validation as it comes, and compares with utilsforecast.

Run `python benchmarks/nixtla.py` with the `bench` extra. It exits with 1 if any number differs.
"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import AutoETS, HistoricAverage, Naive, SeasonalNaive
from utilsforecast import losses
from utilsforecast.data import generate_series

import evalspec

SEASON, LEVEL, TOLERANCE = 7, 80, 1e-8
QUANTILES = np.array([0.1, 0.5, 0.9])
KEYS = ["unique_id", "cutoff"]
# Three of statsforecast's models are also baselines that evalspec computes for itself.
TWINS = {"SeasonalNaive": "seasonal_naive", "Naive": "naive", "HistoricAverage": "mean"}
MODELS = ["AutoETS", *TWINS]
COLUMNS = {name: [f"{name}-lo-{LEVEL}", name, f"{name}-hi-{LEVEL}"] for name in MODELS}


def cross_validation() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulated daily series of different lengths, and forecasts from overlapping cutoffs."""
    train = generate_series(20, min_length=90, max_length=160, with_trend=True, seed=1)
    models = [AutoETS(SEASON), SeasonalNaive(SEASON), Naive(), HistoricAverage()]
    forecaster = StatsForecast(models, freq="D")
    return train, forecaster.cross_validation(14, train, n_windows=4, step_size=5, level=[LEVEL])


def theirs(train: pd.DataFrame, cv: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """utilsforecast's scores by series and cutoff, under evalspec's names."""
    plain = {name: getattr(losses, name)(cv, MODELS) for name in ("mae", "mse", "rmse", "bias")}
    upper = {name: columns[-1] for name, columns in COLUMNS.items()}
    found = plain | {
        "mape": losses.mape(cv, MODELS),
        "smape": losses.smape(cv, MODELS),
        "wmape": losses.nd(cv, MODELS),
        "mase": losses.mase(cv, MODELS, SEASON, train),
        "rmsse": losses.rmsse(cv, MODELS, SEASON, train),
        "pinball@0.9": losses.quantile_loss(cv, upper, 0.9),
        "wis": losses.mqloss(cv, COLUMNS, QUANTILES),
        "wql": losses.scaled_crps(cv, COLUMNS, QUANTILES),
        "coverage@0.8": losses.coverage(cv, MODELS, LEVEL),
        "interval_score@0.8": losses.winkler_score(cv, MODELS, LEVEL),
    }
    doubled = ("smape", "wis")
    return {name: _by_key(frame) * (2 if name in doubled else 1) for name, frame in found.items()}


def ours(train: pd.DataFrame, cv: pd.DataFrame, metrics: list[str]) -> pd.DataFrame:
    spec = {
        "actual": "y",
        "predictions": {
            name: {"quantiles": dict(zip(QUANTILES.tolist(), columns, strict=True))}
            for name, columns in COLUMNS.items()
        },
        "series": "unique_id",
        "time": "ds",
        "cutoff": "cutoff",
        "season": SEASON,
        "metrics": metrics,
        "baseline": list(TWINS.values()),
        "slices": [KEYS],
    }
    card = evalspec.run(spec, data=cv, actuals=train)
    scores = pd.DataFrame(
        s.slice | {"metric": s.metric, "model": s.model, "value": s.value}
        for s in card.scores
        if s.slice
    )
    return scores.pivot(index=["metric", *KEYS], columns="model", values="value")


def _by_key(scores: pd.DataFrame) -> pd.DataFrame:
    return scores.astype(dict.fromkeys(KEYS, str)).set_index(KEYS)[MODELS]


def pairs() -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    train, cv = cross_validation()
    expected = theirs(train, cv)
    found = ours(train, cv, list(expected))
    for name, scores in expected.items():
        yield name, found.loc[name][MODELS], scores
    for model, baseline in TWINS.items():
        own = found.loc["mae"][[baseline]].set_axis([model], axis="columns")
        yield f"mae of the baseline {baseline}", own, expected["mae"][[model]]


def main() -> int:
    agree = []
    print(f"{'':36}{'scores':>7}  largest relative difference")
    for name, found, expected in pairs():
        # A score that only one side has becomes NaN here, which fails the comparison.
        gaps = ((found - expected).abs() / expected.abs().clip(lower=1e-6)).to_numpy(float)
        agree.append(gaps.max() <= TOLERANCE)
        print(f"{name:36}{gaps.size:7}  {gaps.max():.1e}{'' if agree[-1] else '  DIFFERS'}")
    return 0 if all(agree) else 1


if __name__ == "__main__":
    sys.exit(main())
