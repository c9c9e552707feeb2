"""Forecasts that miss the quantile they should hit, and quantiles that are out of order."""

from collections.abc import Iterator
from itertools import pairwise

from evalspec.findings import targets
from evalspec.findings.slice_tests import FALSE_DISCOVERIES, Tested, is_shown, slice_findings
from evalspec.metrics.recipe import Recipe, count
from evalspec.metrics.row import Row
from evalspec.phrases import chosen_percent, counted, figure, group_name, percent, percentile
from evalspec.scorecard.finding import Finding
from evalspec.scoring.probes import probe, total
from evalspec.scoring.rounding import settled
from evalspec.scoring.scorer import Question
from evalspec.scoring.study import Study


@probe
def crossed_rows(row: Row) -> Recipe:
    crossings = (f"{low} > {high}" for low, high in pairwise(row.quantiles.values()))
    return total(count(" OR ".join(crossings) or "FALSE").sql, weighted=False)


def questions(study: Study) -> Iterator[Question]:
    for model in study.rows.models:
        if aim := targets.main_aim(study, model):
            yield from (aim.below, aim.at_or_below)
    if study.spec.has_quantiles:
        yield study.fact(crossed_rows)


def find(study: Study) -> Iterator[Finding]:
    aims = {m.name: aim for m in study.rows.models if (aim := targets.main_aim(study, m))}
    tests = {name: targets.tested(study, aim) for name, aim in aims.items()}
    for name, aim in aims.items():
        rows = [(tests[name].row(0, named=True), aim)]
        others = targets.other_aims(study, study.rows.forecasts[name])
        rows += [(targets.tested(study, other).row(0, named=True), other) for other in others]
        missed = [pair for pair in rows if is_shown(pair[0], FALSE_DISCOVERIES / 2 / len(rows))]
        if missed:
            row, worst = max(
                missed, key=lambda pair: settled(abs(pair[0]["effect"]) - pair[0]["margin"])
            )
            yield _off_target(study, row, worst)
    yield from slice_findings(
        study, tests, lambda row: _off_target(study, row, aims[row["forecast"]])
    )
    if study.spec.has_quantiles:
        yield from _crossed(study)


def _off_target(study: Study, row: Tested, aim: targets.Aim) -> Finding:
    is_slice, is_high = row["group"] > 0, row["effect"] > 0
    where = f" where {group_name(study.label(row['group']))}" if is_slice else ""
    level, subject, forecast = percentile(row["level"]), aim.model, "the forecast"
    wanted = f"as its {level} should" if aim.is_own else "as your costs ask"
    if study.rows.forecasts[aim.model].row.quantiles:
        subject, forecast, wanted = f"The {level} of {aim.model}", "that quantile", "as it should"
    return Finding(
        code="off-target-slice" if is_slice else "off-target",
        model=aim.model,
        message=f"{subject} is too {'high' if is_high else 'low'}{where}: it "
        f"{'exceeds' if is_high else 'covers'} the actual {percent(row['value'], 0)} of the time, "
        f"not {chosen_percent(row['level'])} {wanted}.{row.get('stake', '')} "
        f"{'Lower' if is_high else 'Raise'} {forecast}{' there' * is_slice}, or train with "
        f"quantile loss at {figure(row['level'], 3)}.",
        evidence={
            "level": row["level"],
            "share": row["value"],
            "low": row["low"],
            "high": row["high"],
        },
    )


def _crossed(study: Study) -> Iterator[Finding]:
    for name in study.models:
        found = study.overall(study.fact(crossed_rows), name)
        if rows := int(found["value"] or 0):
            yield Finding(
                code="quantiles-cross",
                model=name,
                message=f"On {rows:,} of {counted(found['n'], 'row')}, {name} gives a lower "
                "quantile a higher value than the next one. Check that each column is under its "
                "own level, or sort each row's quantiles.",
                evidence={"rows": rows, "share": settled(rows / found["n"])},
            )
