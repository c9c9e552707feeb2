"""Models that do not beat a simple rival, overall or on a slice."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial

import polars as pl

from evalspec.findings.slice_tests import Tested, beyond, slice_findings
from evalspec.metrics.recipe import Measure, Recipe
from evalspec.metrics.row import Row, number
from evalspec.phrases import amount, group_name, metric_name, percent
from evalspec.scorecard.finding import Finding
from evalspec.scoring import probes
from evalspec.scoring.rounding import settled
from evalspec.scoring.scorer import Question
from evalspec.scoring.study import Study

LEAST_COVERED = 0.9


def questions(study: Study) -> Iterator[Question]:
    if study.headline.metric.best in ("low", "high"):
        yield _zero(study)
    if _rivals(study) and len(study.spec.slicings) > 1:
        yield _tested_skill(study)


def find(study: Study) -> Iterator[Finding]:
    yield from _incomplete(study)
    for model in _rivals(study):
        yield from _no_better(study, model)
    if study.headline.metric.best in ("low", "high"):
        for model in study.models:
            yield from _zero_wins(study, model)
    if _rivals(study) and len(study.spec.slicings) > 1:
        loss = pl.col("skill").clip(upper_bound=0)
        question, rival = _tested_skill(study), study.reference or ""
        tests = {
            name: beyond(study.by_group(question, name, rival), loss, study.spec.tolerance)
            for name in _rivals(study)
        }
        yield from slice_findings(study, tests, partial(_weak_slice, study))


def _rivals(study: Study) -> list[str]:
    """The models that have a skill."""
    return [names[0] for names in study.skill(study.headline).subjects if names[0] in study.models]


def _tested_skill(study: Study) -> Question:
    pairs = tuple((name, study.reference or "") for name in _rivals(study))
    return Question(study.headline, pairs, for_test=True)


@lru_cache(maxsize=64)
def _of_zero(measure: Measure) -> Measure:
    def zero_forecast(row: Row) -> Recipe:
        return measure.recipe(replace(row, column=number(0), quantiles={}, centre="0"))

    return probes.probe(zero_forecast)


def _zero(study: Study) -> Question:
    return replace(study.fact(_of_zero(study.headline)), pooled=False)


def _shown(study: Study, value: float) -> str:
    return amount(value, study.headline.metric.unit, study.currency)


def _incomplete(study: Study) -> Iterator[Finding]:
    if study.reference:
        rows = study.fact(probes.row_count, sliced=True, baselines=True)
        covered = study.overall(rows, study.reference)["n"]
        if covered < LEAST_COVERED * study.n:
            yield Finding(
                code="baseline-incomplete",
                severity="note",
                model=study.reference,
                message=f"The baseline {study.reference} has a value on only {covered:,} of the "
                f"{study.n:,} scored rows, so skill speaks for those alone. Supply more history, "
                "or start the `window` later.",
                evidence={"rows": covered, "share": settled(covered / study.n)},
            )


def _no_better(study: Study, model: str) -> Iterator[Finding]:
    duel = study.overall(study.skill(study.headline), model, study.reference or "")
    value, rival, skill = duel["value"], duel["rival_value"], duel["skill"]
    if value is None or rival is None or value == 0:
        return
    name = metric_name(study.headline.name)
    scores = f"{name} is {_shown(study, value)} against {_shown(study, rival)}"
    found = partial(
        Finding,
        code="no-better-than-baseline",
        model=model,
        metric=study.headline.name,
        evidence={key: duel[key] for key in ("value", "rival_value", "skill", "low", "high", "n")},
    )
    if skill is None or skill <= 0:
        fares = "would serve as well" if value == rival else "did better"
        yield found(
            message=f"{model} does not beat the baseline {study.reference}: {scores}. "
            f"Find out why before you rely on it; the baseline {fares}."
        )
    elif duel["low"] is not None and duel["low"] <= 0:
        yield found(
            severity="note",
            message=f"{model} is {percent(skill)} better than the baseline {study.reference} "
            f"({scores}), but that could be chance. Score more data to be sure.",
        )


def _zero_wins(study: Study, model: str) -> Iterator[Finding]:
    headline = study.headline
    own, zero = study.value(study.scores(headline), model), study.value(_zero(study), model)
    if own is None or zero is None or (headline.badness(zero) or 0) >= (headline.badness(own) or 0):
        return
    cause = "Check the forecast's units and level."
    if headline.metric.aims_at == "below the median":
        cause = "Small actuals make this metric reward forecasting nothing: judge by `wmape`."
    elif headline.metric.aims_at in ("median", None):
        cause = (
            "If most actuals are 0, this metric rewards forecasting nothing: judge by `rmse` or "
            "`cost`, or sum to a coarser `grain`. If not, check the forecast's units and level."
        )
    yield Finding(
        code="zero-forecast-wins",
        model=model,
        metric=headline.name,
        message=f"Forecasting 0 everywhere would beat {model} on {metric_name(headline.name)}: "
        f"{_shown(study, zero)} against {_shown(study, own)}. {cause}",
        evidence={"value": own, "zero_forecast": zero},
    )


def _weak_slice(study: Study, row: Tested) -> Finding:
    return Finding(
        code="weak-slice",
        metric=study.headline.name,
        message=f"{row['forecast']} loses to the baseline {study.reference} where "
        f"{group_name(study.label(row['group']))}: {metric_name(study.headline.name)} is "
        f"{_shown(study, row['value'])} against {_shown(study, row['rival_value'])}.{row['stake']} "
        "Use the baseline there, or find what the model misses.",
        evidence={key: row[key] for key in ("value", "rival_value", "skill", "low", "high")},
    )
