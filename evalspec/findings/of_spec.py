"""The findings that need no data."""

from collections.abc import Iterator

from evalspec.findings.conflict import NEAR, Stakes, conflicts, rewarded
from evalspec.phrases import figure, metric_name, percentile
from evalspec.scorecard.finding import Finding
from evalspec.spec.forecasts import Prediction
from evalspec.spec.model import Spec


def spec_findings(spec: Spec, stakes: Stakes | None = None) -> Iterator[Finding]:
    """`stakes` has what the data says of the costs, where there is data."""
    if spec.costs:
        stakes = stakes or Stakes(spec.costs.are_unequal, spec.costs.target)
        yield from conflicts(spec, stakes)
        yield from _growth_mismatch(spec, stakes)
    else:
        yield _costs_not_stated()
    yield from _mape_aims_low(spec)
    for name, model in spec.predictions.items():
        yield from _aim_mismatch(spec, name, model, stakes.target if stakes else None)


def _costs_not_stated() -> Finding:
    return Finding(
        code="costs-not-stated",
        severity="note",
        message="What does it cost when the forecast is 20% high, and when it is 20% low? If the "
        "answers differ, a metric that counts both alike picks the wrong model. Add them to the "
        "spec, as in `costs: {if_20pct_high: 1, if_20pct_low: 3}`.",
    )


def _mape_aims_low(spec: Spec) -> Iterator[Finding]:
    if spec.headline.metric.aims_at == "below the median":
        yield Finding(
            code="mape-aims-low",
            metric=spec.headline.name,
            message="MAPE rewards forecasting low: a forecast of 0 is never more than 100% off, "
            "while a high one has no limit. Put "
            f"`{'cost' if spec.costs else 'wmape'}` first in `metrics`.",
            line=spec.origin.line("metrics", 0),
        )


def _growth_mismatch(spec: Spec, stakes: Stakes) -> Iterator[Finding]:
    growth = spec.headline.metric.growth
    if spec.costs and not stakes.unequal and growth not in (None, spec.costs.growth):
        times = {"linear": "twice", "quadratic": "four times"}
        yield Finding(
            code="growth-mismatch",
            severity="note",
            metric=spec.headline.name,
            message=f"A miss twice as large costs you {times[spec.costs.growth]} as much, but "
            f"{metric_name(spec.headline.name)} counts it {times[growth or '']}. Put `cost` first "
            f"in `metrics`, or set `growth: {growth}` under `costs` if that is nearer the truth.",
            evidence={"costs": spec.costs.growth, "metric": growth},
            line=spec.origin.line("metrics", 0),
        )


def _aim_mismatch(
    spec: Spec, name: str, model: Prediction, target: float | None
) -> Iterator[Finding]:
    wanted = _wanted(spec, target)
    if model.aims_at is None or wanted is None:
        return
    aim, words = wanted
    if model.level is not None and aim == "quantile":
        return  # It varies by row, and only the data can tell.
    if isinstance(aim, float) and model.level is not None and abs(aim - model.level) <= NEAR:
        return
    if aim == model.aims_at:
        return
    subject = "Each model" if spec.model_column else name
    is_level = isinstance(model.aims_at, float)
    trained = f"the {percentile(model.level or 0) if is_level else model.aims_at}"
    fitting = f"pinball@{model.level:g}" if is_level else "mae" if model.level else "rmse"
    yield Finding(
        code="aim-mismatch",
        model=None if spec.model_column else name,
        metric=spec.headline.name,
        message=f"{subject} was trained to predict {trained}, but "
        f"{metric_name(spec.headline.name)} rewards {words}. It can lose to a worse model for that "
        f"reason alone. Train it on the headline's loss, or put `{fitting}` first in `metrics`.",
        evidence={"aims_at": model.aims_at, "headline_aims_at": aim},
        line=spec.origin.line("predictions", name),
    )


def _wanted(spec: Spec, target: float | None) -> tuple[float | str, str] | None:
    """What the headline rewards in a point forecast: a level or a name, and the same in words."""
    headline = spec.headline
    aim = headline.metric.aims_at
    if aim == "costs" and spec.costs and spec.costs.growth == "quadratic":
        if target == 0.5:
            return "mean", "the mean forecast"
        return "expectile", f"the {figure(target, 3)} expectile" if target else "an expectile"
    if aim == "costs":
        if target is None:
            return "quantile", "a percentile that follows each row's costs"
        return target, f"the {percentile(target)}"
    if aim is None:
        return None
    levels: dict[str, float | None] = {
        "median": 0.5,
        "distribution": 0.5,
        "quantile": headline.argument,
    }
    return levels.get(aim) or aim, rewarded(spec, headline) or "the median forecast"
