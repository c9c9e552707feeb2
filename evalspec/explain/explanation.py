"""From a spec, or one column of a file, to its explanation."""

from collections.abc import Iterator, Mapping
from datetime import date

from evalspec.assembly.costs import in_words
from evalspec.engine.opening import open_rows
from evalspec.engine.rows import Rows
from evalspec.engine.session import Resources
from evalspec.engine.status import Status
from evalspec.engine.sums import Sums
from evalspec.engine.terms import Terms
from evalspec.explain.constants import loss_of
from evalspec.explain.model import Explanation, Outcomes, StatedCosts, WithinSeries
from evalspec.explain.outcomes import Trial
from evalspec.explain.training import training
from evalspec.metrics import catalogue
from evalspec.metrics.recipe import Measure
from evalspec.phrases import counted, metric_name, percentile
from evalspec.scorecard.model import RowCounts
from evalspec.scoring import probes
from evalspec.scoring.rounding import settled
from evalspec.spec.loader import spec_from
from evalspec.spec.model import Spec

USUAL = ("rmse", "mae", "mape")


def spec_of_column(file: str, actual: str, costs: Mapping[str, object]) -> Spec:
    """The column is its own prediction, so that every row with an actual is scored."""
    return spec_from(
        {"data": file, "actual": actual, "predictions": actual, "costs": costs or None}
    )


def explain(
    spec: Spec, as_of: date | int | None = None, resources: Resources | None = None
) -> Explanation:
    measures = {name: catalogue.find(name) for name in USUAL}
    measures |= {measure.name: measure for measure in spec.measures}
    # Baselines and slices decide nothing about which rows are scored, and take time.
    plain = spec.model_copy(update={"baseline": (), "slices": (), "engine": "duckdb"})
    with open_rows(plain, as_of=as_of, resources=resources) as rows:
        return _explain(rows, measures)


def _explain(rows: Rows, measures: Mapping[str, Measure]) -> Explanation:
    spec, counts = rows.spec, _counts(rows)
    losses = {name: loss for name, m in measures.items() if (loss := loss_of(m, rows))}
    judges = [*USUAL, *["cost"] * bool(spec.costs), "relative_bias"]
    trial = Trial(rows, list(dict.fromkeys(losses.values())), list(map(catalogue.find, judges)))

    def follow(*, by_series: bool) -> tuple[dict[str, float | None], Outcomes]:
        found = trial.outcomes(by_series=by_series)
        return (
            {
                name: found[loss].constant if loss in found else None
                for name, loss in losses.items()
            },
            {name: found[loss].scores for name, loss in losses.items() if loss in found},
        )

    best, scores = follow(by_series=False)
    within, costs = None, _costs(rows)
    if (series := trial.count_series()) > 1:
        means, outcomes = follow(by_series=True)
        within = WithinSeries(series=series, mean_constant=means, scores=outcomes)
    level = costs.target_quantile if costs else None
    return Explanation(
        actual=spec.actual,
        rows=counts,
        best_constant=best,
        aims_at={name: _aim(measures[name], spec) for name in losses},
        scores=scores,
        within_series=within,
        costs=costs,
        training=training(spec.costs, level, spec.weight) if spec.costs else None,
        notes=list(_notes(rows, best, [name for name in measures if name not in losses])),
    )


def _counts(rows: Rows) -> RowCounts:
    """Taking the sums also refuses faulty rows, as a run would."""
    sums = Sums(rows, Terms(weighted=False), [()], frozenset())
    scored, left_out = sums.by_status[Status.SCORED][0], sums.left_out
    return RowCounts(read=scored + sum(left_out.values()), scored=scored, left_out=left_out)


def _costs(rows: Rows) -> StatedCosts | None:
    costs = rows.spec.costs
    if costs is None:
        return None
    target = costs.target
    if target is None:
        terms = Terms(weighted=bool(rows.spec.weight))
        recipe = probes.target_quantile.recipe(rows.blank)
        sums = rows.totals({n: f"sum({terms.row_value(t)})" for n, t in recipe.terms.items()})
        target = settled(sums["top"] / sums["bottom"]) if sums["bottom"] else None
    currency = costs.currency if costs.is_money else None
    return StatedCosts(target_quantile=target, currency=currency, in_words=in_words(costs, target))


def _aim(measure: Measure, spec: Spec) -> str:
    metric, costs = measure.metric, spec.costs
    if metric.aims_at == "quantile":
        return f"the {percentile(measure.argument or 0)}"
    if metric.aims_at == "costs" and costs:
        if costs.vary or "share" in metric.needs or costs.growth == "quadratic":
            return "the cheapest" + " in total" * ("share" in metric.needs)
        return f"the {percentile(costs.target or 0)}"
    if metric.aims_at == "below the median":
        return "the small actuals"
    return f"the {'scaled ' * ('scale' in metric.needs)}{metric.aims_at}"


def _notes(rows: Rows, best: Mapping[str, float | None], others: list[str]) -> Iterator[str]:
    spec = rows.spec
    for table in rows.columns.tables:
        yield from table.rows.notes
    if zeros := rows.totals({"n": "count(*)"}, "y = 0")["n"]:
        yield f"MAPE ignores {counted(zeros, 'row')} where the actual is 0."
    if undefined := [metric_name(name) for name, value in best.items() if value is None]:
        yield f"No constant is best for {', '.join(undefined)}: no row counts toward the score."
    if others:
        yield f"Left out, with no exact best constant: {', '.join(map(metric_name, others))}."
    if spec.weight:
        yield f"Rows are weighted by {spec.weight!r}."
    if spec.average == "series":
        yield "These figures pool all rows, whereas the spec's scores are means over series."
    if spec.grain:
        yield "The actuals were summed to the `grain` first."
