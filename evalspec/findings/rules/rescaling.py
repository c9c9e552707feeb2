"""Whether scaling a forecast would have cut its cost, on dates that the factor never saw."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from evalspec.engine.models import Forecast
from evalspec.engine.sums import Sums
from evalspec.engine.terms import Terms
from evalspec.findings import targets
from evalspec.metrics.recipe import Recipe, Term, count
from evalspec.metrics.row import Row, number
from evalspec.phrases import counted, figure, group_name, percent
from evalspec.scorecard.finding import Finding
from evalspec.scoring import student
from evalspec.scoring.probes import WMAPE, probe
from evalspec.scoring.rounding import settled
from evalspec.scoring.scorer import Question
from evalspec.scoring.study import Study

# Nearest to 1 first, so that a tie changes the forecast least.
FACTORS = (1, 1.1, 0.9, 1.2, 0.8, 1.35, 0.7, 1.5, 0.6, 1.75, 0.5, 2, 2.5, 0.35)
# Grid load is missed by a few percent, so a tenth overshoots. Each factor slows the pass.
FINE_FACTORS = (1, 1.01, 0.99, 1.02, 0.98, 1.035, 0.965, 1.05, 0.95, *FACTORS[1:])
SMALL_WMAPE = 0.15
MOST_GROUPS = 20
WORTHWHILE = 0.02


class Saving(NamedTuple):
    share: float
    factors: list[tuple[dict[str, str | None], float]]


@probe
def best_saving(row: Row) -> Recipe:
    """The share of a quadratic cost that the best factor would save, by one step of Newton's."""
    unit = f"CASE WHEN {row.error} > 0 THEN {row.unit_high} ELSE {row.unit_low} END"
    terms = {
        "slope": Term(f"{unit} * {row.error} * {row.prediction}"),
        "curve": Term(f"{unit} * {row.prediction} * {row.prediction}"),
        "cost": Term(row.cost_of(row.decision)),
        "n": count(),
    }
    return Recipe(terms, lambda sums: sums["slope"] * sums["slope"] / sums["curve"] / sums["cost"])


def questions(study: Study) -> Iterator[Question]:
    if study.cost and study.rows.blocks.kind == "times":
        yield study.fact(WMAPE)
        if _is_quadratic(study):
            yield study.fact(best_saving, sliced=True)


def _is_quadratic(study: Study) -> bool:
    return bool(study.spec.costs and study.spec.costs.growth == "quadratic")


def find(study: Study) -> Iterator[Finding]:
    if not study.cost or study.rows.blocks.kind != "times" or study.rows.blocks.count < 2:
        return
    small = [
        index
        for index, groups in enumerate(study.sums.groups)
        if groups.size <= MOST_GROUPS and not study.cuts_the_actual(index)
    ]
    # Trying factors takes a pass, so only the best model that is off its target is tried.
    for name in study.ranked:
        model = study.rows.forecasts[name]
        if model.row.column and (slicings := _promising(study, model, small)):
            best = None
            for saving in _savings(study, model, slicings):
                if saving.share >= (best.share if best else 0) + WORTHWHILE:
                    best = saving
            if best:
                yield _finding(name, best)
            return


def _promising(study: Study, model: Forecast, small: list[int]) -> list[int]:
    aim = targets.main_aim(study, model)
    if _is_quadratic(study):
        off = study.by_group(study.fact(best_saving, sliced=True), model.name)["value"] > WORTHWHILE
    elif aim is None or (aim.is_own and aim.level != study.target_quantile):
        return small
    else:
        off = targets.tested(study, aim)["t"] > 1
    groups = study.sums.groups
    found = [index for index in small if off.slice(groups[index].start, groups[index].size).any()]
    return sorted({0, *found}) if found else []


def _savings(study: Study, model: Forecast, slicings: list[int]) -> Iterator[Saving]:
    terms = Terms(weighted=bool(study.spec.weight))
    row, wmape = model.row, study.value(study.fact(WMAPE), model.name)
    tried = FINE_FACTORS if wmape is not None and wmape < SMALL_WMAPE else FACTORS
    costs = [terms.name(Term(row.cost_of(f"({row.column} * {number(f)})"))) for f in tried]
    chosen_slicings = [study.sums.slicings[index] for index in slicings]
    sums = Sums(study.rows.without_baselines(), terms, chosen_slicings, sizes=study.sums.sizes)
    cells = sums.cells
    if (patterns := sums.shared_by([model.name])) is not None:
        cells = cells.filter(pl.col("pattern").is_in([*patterns]))
    is_earlier = pl.col("block") < study.rows.blocks.count // 2
    chosen = cells.filter(is_earlier).group_by("group").agg(pl.col(costs).sum())
    cheapest = pl.concat_list(pl.col(costs).round_sig_figs(9)).list.arg_min()
    chosen = chosen.select("group", choice=cheapest).sort("group")
    later = cells.filter(~is_earlier).join(chosen, on="group", how="left")
    scaled = pl.concat_list(costs).list.get(pl.col("choice").fill_null(0))
    later = later.select("group", "tick", before=costs[0], saved=pl.col(costs[0]) - scaled)
    for groups in sums.groups:
        inside = pl.col("group").is_between(groups.start, groups.start + groups.size - 1)
        by_tick = later.filter(inside).group_by("tick").agg(pl.col("before", "saved").sum())
        if _held(by_tick["saved"]):
            factors = [
                (
                    groups.labels.row(group - groups.start, named=True) if group else {},
                    tried[choice],
                )
                for group, choice in chosen.filter(inside, pl.col("choice") > 0).iter_rows()
            ]
            yield Saving(
                settled(float(by_tick["saved"].sum()) / float(by_tick["before"].sum())), factors
            )


def _held(saved: pl.Series) -> bool:
    """Whether the later dates show a saving beyond chance."""
    mean, spread = saved.to_frame().select(mean=pl.all().mean(), spread=pl.all().std()).row(0)
    if len(saved) < 2 or mean <= 0:
        return False
    return not spread or student.tail(mean / spread * len(saved) ** 0.5, len(saved) - 1) < 0.05


def _where(groups: list[dict[str, str | None]]) -> str:
    others = f" (and in {counted(len(groups) - 1, 'other group')})" * (len(groups) > 1)
    return f" where {group_name(groups[0])}{others}" if groups[0] else ""


def _finding(model: str, saving: Saving) -> Finding:
    places: dict[float, list[dict[str, str | None]]] = {}
    for group, factor in sorted(saving.factors, key=lambda pair: -abs(pair[1] - 1)):
        places.setdefault(factor, []).append(group)
    listed = [f"by {figure(factor)}{_where(groups)}" for factor, groups in places.items()]
    listed[3:] = ["by other factors elsewhere"] if len(listed) > 4 else listed[3:]
    fitted = "factors" if len(saving.factors) > 1 else "factor"
    return Finding(
        code="rescale-saving",
        severity="note",
        model=model,
        metric="cost",
        message=f"Multiplying {model} {' and '.join(listed)} would have cut its cost "
        f"by {percent(saving.share)} on the later half of the period, with the {fitted} fitted on "
        "the earlier half. That is a quick fix until the model is retrained.",
        evidence={
            "saving": saving.share,
            "factors": [{"slice": group, "factor": factor} for group, factor in saving.factors],
        },
    )
