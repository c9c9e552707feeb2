"""The warning that a metric rewards a different forecast than the costs do."""

from collections.abc import Iterator
from typing import NamedTuple

from evalspec.metrics.recipe import Measure
from evalspec.phrases import figure, metric_name, percent, percentile
from evalspec.scorecard.finding import Finding
from evalspec.spec.model import Spec

NEAR = 0.02 + 1e-9  # Quantiles this close reward much the same forecast.


class LowSide(NamedTuple):
    """How much of a model's error, and of its cost, comes from forecasting too low."""

    model: str
    of_error: float
    of_cost: float


class Stakes(NamedTuple):
    """What is known of the costs, with or without data."""

    unequal: bool
    target: float | None
    low_side: LowSide | None = None


def conflicts(spec: Spec, stakes: Stakes) -> Iterator[Finding]:
    judged = {spec.headline.id: (spec.headline, spec.origin.line("metrics", 0))}
    for index, gate in enumerate(spec.gates):
        if gate.metric and (measure := spec.measure(gate.metric)).metric.best != "zero":
            judged.setdefault(measure.id, (measure, spec.origin.line("gates", index, "metric")))
    for measure, line in judged.values():
        if _conflicts(spec, measure, stakes):
            yield Finding(
                code="metric-cost-conflict",
                metric=measure.name,
                message=_message(spec, measure, stakes),
                evidence=_evidence(stakes),
                line=line,
            )


def treats_alike(spec: Spec, measure: Measure) -> bool:
    """Whether a metric is blind to the side of a miss."""
    aim = measure.metric.aims_at
    if aim == "quantile":
        return measure.argument == 0.5
    return measure.metric.symmetric or (aim == "distribution" and not spec.has_quantiles)


def rewarded(spec: Spec, measure: Measure) -> str | None:
    """The forecast that does best on a metric, in words."""
    aim = measure.metric.aims_at
    if aim == "quantile" and measure.argument not in (None, 0.5):
        return f"the {percentile(measure.argument or 0)}"
    if aim == "below the median":
        return "a forecast below the median"
    if aim == "quantile" or (aim == "distribution" and not spec.has_quantiles):
        aim = "median"
    return f"the {aim} forecast" if aim in ("mean", "median") else None


def imbalance(target: float) -> str:
    """Which side is dearer, as a sentence without its full stop."""
    if target == 0.5:
        return "Too high and too low cost you the same"
    dear, cheap = ("low", "high") if target > 0.5 else ("high", "low")
    if target in (0, 1):
        return f"Only too {dear} costs you anything"
    times = max(target, 1 - target) / min(target, 1 - target)
    digits = 3 if times > 1.01 else 6
    return f"Too {dear} costs you {figure(times, digits)} times as much as too {cheap}"


def _conflicts(spec: Spec, measure: Measure, stakes: Stakes) -> bool:
    if treats_alike(spec, measure):
        return stakes.unequal
    if measure.metric.aims_at == "quantile" and stakes.target is not None:
        return abs((measure.argument or 0) - stakes.target) > NEAR
    return False


def _message(spec: Spec, measure: Measure, stakes: Stakes) -> str:
    name, target = metric_name(measure.name), stakes.target
    varies = bool(spec.costs and spec.costs.vary)
    if target is None or (target == 0.5 and stakes.unequal):
        target, opening = None, "Too high and too low cost you different amounts, row by row"
    else:
        opening = imbalance(target) + (", over all rows" if varies else "")
    habits = ["counts both alike"] * treats_alike(spec, measure)
    habits += [f"rewards {aim}"] if (aim := rewarded(spec, measure)) else []
    parts = [f"{opening}.", f"{name} {' and '.join(habits)}."]
    if target is None:
        parts.append("So it understates the dearer side of each row.")
    else:
        level = measure.argument if measure.metric.aims_at == "quantile" else 0.5
        side = "low" if target > (level or 0) else "high"
        parts.append(f"{_optimum(spec, target)}, so {name} understates the harm of too {side}.")
    if low := stakes.low_side:
        is_low = target is None or target >= 0.5
        error, cost = (share if is_low else 1 - share for share in (low.of_error, low.of_cost))
        parts.append(
            f"For {low.model}, {percent(error, 0)} of the error is on the "
            f"{'low' if is_low else 'high'} side, and it makes {percent(cost, 0)} of the cost."
        )
    is_headline = measure.id == spec.headline.id
    step = "Put `cost` first in `metrics`" if is_headline else "Write `metric: cost` in this gate"
    loss = "expectile" if _is_quadratic(spec) else "quantile"
    training = f" (or train with {loss} loss at {figure(target, 3)})" if target else ""
    return " ".join([*parts, f"{step}{training}."])


def _is_quadratic(spec: Spec) -> bool:
    return bool(spec.costs and spec.costs.growth == "quadratic")


def _optimum(spec: Spec, target: float) -> str:
    if _is_quadratic(spec):
        where = "at" if target == 0.5 else "above" if target > 0.5 else "below"
        return f"Your costs are lowest {where} the mean (the {figure(target, 3)} expectile)"
    covered = f"a forecast that covers the actual {figure(target * 100, 3)} times in 100"
    return f"Your costs are lowest at the {percentile(target)}, {covered}"


def _evidence(stakes: Stakes) -> dict[str, float | str | None]:
    evidence: dict[str, float | str | None] = {"target_quantile": stakes.target}
    if low := stakes.low_side:
        shares = {"low_share_of_error": low.of_error, "low_share_of_cost": low.of_cost}
        evidence |= {"model": low.model, **shares}
    return evidence
