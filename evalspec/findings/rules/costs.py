"""The findings of the spec, with the run's own numbers, and a winner that is not the cheapest."""

from collections.abc import Iterator

from evalspec.findings.conflict import LowSide, Stakes
from evalspec.findings.of_spec import spec_findings
from evalspec.metrics.recipe import Recipe, Term, count
from evalspec.metrics.row import Row
from evalspec.phrases import amount, lean, metric_name, percent
from evalspec.scorecard.finding import Finding
from evalspec.scoring.probes import probe, total
from evalspec.scoring.rounding import settled
from evalspec.scoring.scorer import Question
from evalspec.scoring.study import Study


@probe
def error_when_low(row: Row) -> Recipe:
    """As a share of all error."""
    error = f"({row.decision} - {row.actual})"
    return Recipe(
        {"signed": Term(error), "size": Term(f"abs({error})"), "n": count()},
        lambda sums: (sums["size"] - sums["signed"]) / (sums["size"] + sums["size"]),
    )


@probe
def unequal_rows(row: Row) -> Recipe:
    gap, both = f"abs({row.unit_high} - {row.unit_low})", f"({row.unit_high} + {row.unit_low})"
    return total(count(f"{gap} > 1e-12 * {both}").sql, weighted=False)


def questions(study: Study) -> Iterator[Question]:
    if study.spec.costs:
        yield study.fact(error_when_low)
        if study.spec.costs.vary:
            yield study.fact(unequal_rows)


def find(study: Study) -> Iterator[Finding]:
    yield from spec_findings(study.spec, _stakes(study))
    yield from _ranking_reversal(study)


def _stakes(study: Study) -> Stakes | None:
    costs, leader = study.spec.costs, study.ranked[0]
    if not (costs and study.cost):
        return None
    unequal = costs.are_unequal
    if costs.vary:
        unequal = any(study.value(study.fact(unequal_rows), name) for name in study.models)
    of_error = study.value(study.fact(error_when_low), leader)
    cost = study.value(study.scores(study.cost), leader)
    low_side = None
    if cost and of_error is not None:
        of_cost = (study.value(study.cost_when_low, leader) or 0) / cost
        low_side = LowSide(leader, of_error, settled(of_cost))
    return Stakes(unequal, study.target_quantile, low_side)


def _ranking_reversal(study: Study) -> Iterator[Finding]:
    headline, cost = study.headline, study.cost
    if not cost or headline.metric.aims_at == "costs" or not headline.metric.best:
        return
    # Among the models first: a baseline that tops both lists must not hide their reversal.
    for names in (study.models, list(study.rows.forecasts)):
        winner, cheapest = (study.ranking(measure, names)[0] for measure in (headline, cost))
        if winner == cheapest:
            continue
        scores, costs = (study.overall(study.duels(m), winner, cheapest) for m in (headline, cost))
        values = [duel[side] for duel in (scores, costs) for side in ("value", "rival_value")]
        if None in values or values[2] <= values[3]:
            continue
        if (headline.badness(values[0]) or 0) < (headline.badness(values[1]) or 0):
            yield _reversal(study, winner, cheapest, values)
            return


def _reversal(study: Study, winner: str, cheapest: str, values: list[float]) -> Finding:
    headline = study.headline
    shown = lean if headline.metric.best == "zero" else amount
    scores = (shown(value, headline.metric.unit) for value in values[:2])
    costs = (amount(value, "cost", study.currency) for value in (values[3], values[2]))
    saving = settled(1 - values[3] / values[2])
    names = ("headline", "cheapest_headline", "cost", "cheapest_cost")
    return Finding(
        code="ranking-reversal",
        model=winner,
        metric=headline.name,
        message=f"{winner} wins on {metric_name(headline.name)} ({' against '.join(scores)}), but "
        f"{cheapest} costs {percent(saving)} less ({' against '.join(costs)} per row). "
        "Choose by `cost`: put it first in `metrics`.",
        evidence={"cheapest": cheapest, "saving": saving, **dict(zip(names, values, strict=True))},
    )
