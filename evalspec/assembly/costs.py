"""The costs as they were understood: in words, by side, and as a curve."""

from evalspec.findings.conflict import imbalance
from evalspec.metrics.recipe import Measure
from evalspec.phrases import figure, percentile
from evalspec.scorecard.model import CostFacts, CostSplit, MissCost
from evalspec.scoring.rounding import settled
from evalspec.scoring.study import Study
from evalspec.spec.costs import MISS, Costs

MISSES = [step / 20 for step in range(-10, 11)]
POWERS = {"linear": 1, "quadratic": 2}


def cost_facts(study: Study) -> CostFacts | None:
    costs, target = study.spec.costs, study.target_quantile
    if not (costs and study.cost):
        return None
    split = []
    for name in study.rows.forecasts:
        whole, low = (
            study.value(study.scores(study.cost), name),
            study.value(study.cost_when_low, name),
        )
        if whole is not None and low is not None:
            split.append(CostSplit(model=name, high=settled(max(whole - low, 0)), low=low))
    return CostFacts(
        target_quantile=target,
        is_money=costs.is_money,
        currency=study.currency,
        in_words=in_words(costs, target),
        split=split,
        curve=[] if target is None else _curve(costs, target, study.headline),
    )


def in_words(costs: Costs, target: float | None) -> str:
    is_squared = costs.growth == "quadratic"
    parts = []
    if costs.is_money:
        money = f" {costs.currency}" if costs.currency else ""
        high, low = (f"{s if isinstance(s, str) else figure(s)}{money}" for s in costs.per_unit)
        unit = "squared unit" if is_squared else "unit"
        parts.append(f"Each {unit} too high costs {high}, and each {unit} too low costs {low}.")
    if target is not None:
        best = f"the {figure(target, 3)} expectile" if is_squared else f"the {percentile(target)}"
        overall = ", over all rows" * costs.vary
        parts.append(f"{imbalance(target)}{overall}, so the cheapest forecast is {best}.")
    if not costs.is_money:
        parts.append("That is a ratio, not money: add `when_actual_is` to see money.")
    return " ".join([*parts, *filter(None, [costs.note])])


def _curve(costs: Costs, target: float, headline: Measure) -> list[MissCost]:
    power, metric = POWERS[costs.growth], headline.metric
    shape = None
    if metric.aims_at == "costs":
        shape = target, power
    elif metric.aims_at == "quantile":
        shape = headline.argument or 0.5, 1
    elif metric.growth or metric.aims_at == "below the median":
        shape = 0.5, POWERS[metric.growth or "linear"]
    return [
        MissCost(miss=m, cost=_loss(m, target, power), headline=_loss(m, *shape) if shape else None)
        for m in MISSES
    ]


def _loss(miss: float, level: float, power: int) -> float:
    cheaper = min(level, 1 - level) or 1
    return settled((1 - level if miss > 0 else level) / cheaper * (abs(miss) / MISS) ** power)
