"""What a run assumed, and what it did not read as data."""

from collections.abc import Iterator
from datetime import date

from evalspec.phrases import counted, percentile
from evalspec.scoring.study import Study
from evalspec.spec.forecasts import SEASONS


def notes(study: Study, as_of: date | int | None) -> Iterator[str]:
    spec, calendar = study.spec, study.rows.timeline.calendar
    for table in study.rows.columns.tables:
        yield from table.rows.notes
    if calendar and not spec.has_cutoffs:
        yield (
            f"With no `cutoff` or `horizon`, forecasts are taken as one step ahead "
            f"({calendar.step}), so baselines see the actuals up to the step before."
        )
    if calendar and not spec.step and (sparse := calendar.sparser(study.rows.columns.data)):
        yield (
            f"Forecasts come every {sparse} steps of {calendar.step}, and each is set against the "
            "actual of that one step. If they are totals, sum the actuals to match first."
        )
    if as_of is not None and not calendar:
        yield "There is no `time`, so --as-of hides no actual."
    target = study.target_quantile
    if (
        "trailing_quantile" in spec.methods
        and target
        and not 1 <= target * (SEASONS + 1) <= SEASONS
    ):
        yield (
            f"{SEASONS} seasons cannot reach the {percentile(target)}, so trailing_quantile runs "
            f"{'low' if target > 0.5 else 'high'} and is easier to beat."
        )
    if target and _ignores_costs(study, target):
        yield (
            f"The baseline {study.reference} does not aim at the {percentile(target)}, so merely "
            f"forecasting {'higher' if target > 0.5 else 'lower'} can beat it on cost. "
            "`baseline: trailing_quantile` is the fairer rival."
        )
    for model in study.rows.models:
        levels = model.row.quantiles
        if levels and target is not None and not min(levels) <= target <= max(levels):
            yield (
                f"The quantiles of {model.name} do not reach the {percentile(target)} that the "
                "costs ask for, so its cost is that of its nearest level."
            )
    if spec.grain:
        yield f"The scored rows were summed to {counted(study.n, 'total')} at the `grain`."
    if spec.average == "series":
        yield "Each score is the plain mean of the series' own scores, where those are defined."
    if spec.when_prediction_missing == "own_rows" and len(study.models) > 1:
        yield "Each model is scored on its own rows. Skill and ranks use the rows that both have."
    if any(study.cuts_the_actual(index) for index in range(len(study.sums.groups))):
        yield "A slicing by the actual makes any forecast look biased, so no finding uses it."


def _ignores_costs(study: Study, target: float) -> bool:
    """Whether skill on cost is against a baseline that is blind to it, and another is at hand."""
    spec = study.spec
    is_blind = study.reference in {*spec.methods} - {"trailing_quantile"}
    is_leaning = study.headline.metric.aims_at == "costs" and abs(target - 0.5) > 0.1
    is_linear = bool(spec.costs and spec.costs.growth == "linear")
    return is_blind and is_leaning and is_linear and bool(spec.time) and not spec.grain
