"""Forecasts that lean one way, overall or on a slice."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from evalspec.findings.slice_tests import Tested, beyond, is_shown, slice_findings
from evalspec.metrics.quantity import Quantity
from evalspec.metrics.recipe import Recipe, Sums, Term, count
from evalspec.metrics.row import Row
from evalspec.phrases import chosen_percent, group_name, lean
from evalspec.scorecard.finding import Finding
from evalspec.scoring.probes import RELATIVE_BIAS, probe, total
from evalspec.scoring.scorer import Question
from evalspec.scoring.study import Study


@probe
def volume(row: Row) -> Recipe:
    return total(f"abs({row.actual})")


@probe
def past_the_tolerance(row: Row, tolerance: float) -> Recipe:
    """Relative bias plus the tolerance, with the volume taken as given."""

    def formula(sums: Sums) -> Quantity:
        size, n = sums["size"], sums["n"]
        past = sums["error"] + size * Quantity(size.value * 0 + tolerance, {})
        return past / n * n.fixed() / size.fixed()

    terms = {"error": Term(row.error), "size": Term(f"abs({row.actual})"), "n": count()}
    return Recipe(terms, formula)


def questions(study: Study) -> Iterator[Question]:
    yield from (study.test(RELATIVE_BIAS, _judged(study)), study.fact(volume, sliced=True))
    yield _too_low(study)


def _too_low(study: Study) -> Question:
    return study.test(replace(past_the_tolerance, argument=study.spec.tolerance), _judged(study))


def find(study: Study) -> Iterator[Finding]:
    tests = {name: _tested(study, name) for name in _judged(study)}
    for name, frame in tests.items():
        if is_shown(overall := frame.row(0, named=True)):
            yield _biased(study, overall).model_copy(update={"model": name})
    yield from slice_findings(study, tests, partial(_biased, study))


def _judged(study: Study) -> list[str]:
    """A model that aims at a quantile is meant to lean."""
    return [
        model.name
        for model in study.rows.models
        if model.row.column and not (model.declared and model.declared.level)
    ]


def _tested(study: Study, name: str) -> pl.DataFrame:
    bias = pl.col("value")
    is_favoured = bias * (study.targets(name) - 0.5).fill_null(0) > 0
    answer = study.by_group(study.test(RELATIVE_BIAS, _judged(study)), name)
    # One huge actual fills both halves of the ratio, which then looks far surer than it is.
    wary = pl.max_horizontal("error", study.by_group(_too_low(study), name)["error"])
    answer = answer.with_columns_seq(error=pl.when(bias < 0).then(wary).otherwise("error"))
    mass = study.by_group(study.fact(volume, sliced=True), name)["value"]
    effect = pl.when(is_favoured).then(0.0).otherwise(bias)
    return beyond(answer, effect, study.spec.tolerance, mass)


def _biased(study: Study, row: Tested) -> Finding:
    is_slice = row["group"] > 0
    where = f"where {group_name(study.label(row['group']))}" if is_slice else "overall"
    return Finding(
        code="biased-slice" if is_slice else "biased",
        metric=RELATIVE_BIAS.name,
        message=f"{row['forecast']} is {lean(row['value'])} {where}, clearly beyond the tolerance "
        f"of {chosen_percent(study.spec.tolerance)}.{row.get('stake', '')} "
        f"{'Lower' if row['value'] > 0 else 'Raise'} the forecast{' there' * is_slice}, "
        "or find what the model misses.",
        evidence={"relative_bias": row["value"], "low": row["low"], "high": row["high"]},
    )
