"""The scorecard as a whole."""

import hashlib
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from typing import Any

import polars as pl

from evalspec.assembly.costs import cost_facts
from evalspec.assembly.groups import GroupTable
from evalspec.assembly.notes import notes
from evalspec.assembly.scores import kept_scores, score_frame
from evalspec.assembly.verdict import verdict
from evalspec.engine.rows import Rows
from evalspec.engine.status import Status
from evalspec.findings import rules
from evalspec.findings.acceptance import reviewed
from evalspec.findings.conflict import treats_alike
from evalspec.gates import judge
from evalspec.scorecard import model
from evalspec.scorecard.store import new_run_id
from evalspec.scoring import probes
from evalspec.scoring.rounding import rounded
from evalspec.scoring.study import Study
from evalspec.spec.durations import Duration
from evalspec.version import __version__


def study_of(rows: Rows) -> Study:
    return Study(rows, lambda study: [*rules.questions(study), *judge.questions(study)])


def scorecard(study: Study, as_of: date | int | None) -> model.Scorecard:
    spec, now = study.spec, datetime.now(UTC)
    pool = ThreadPoolExecutor(len(rules.RULES) + 1)
    try:
        tabled = pool.submit(_from_sums, study)
        gates, compared = judge.judge(study, as_of)
        found = list(rules.find(study, pool if study.rows.session.serves_threads else None))
    finally:
        pool.shutdown(wait=False)  # After Ctrl-C, closing the session ends what still waits.
    left_out, day = study.sums.left_out, as_of if isinstance(as_of, date) else now.date()
    run = model.Run(
        id=new_run_id(as_of, now),
        created_at=now.isoformat(timespec="seconds"),
        as_of=str(now.date() if as_of is None else as_of),
        evalspec_version=__version__,
        spec_hash=spec.digest(),
        data_fingerprint=_fingerprint(study),
    )
    frame, parts = tabled.result()
    return model.Scorecard(
        format_version=model.FORMAT_VERSION,
        name=spec.name,
        run=run,
        verdict=verdict(study),
        rows=model.RowCounts(
            read=study.scored + sum(left_out.values()), scored=study.scored, left_out=left_out
        ),
        findings=reviewed(found, spec, day),
        gates=gates,
        spec=spec.as_json(),
        notes=list(notes(study, as_of)),
        comparisons=_comparisons(study, compared),
        **parts,
    ).with_frame(frame)


def _from_sums(study: Study) -> tuple[pl.DataFrame, dict[str, Any]]:
    """Every score, and the scorecard's fields that never need the rows again."""
    frame, groups = score_frame(study), GroupTable(study)
    model.Scorecard.model_rebuild()  # The first one made would otherwise wait for this.
    return frame, {
        "headline": study.headline.name,
        "leader": study.ranked[0],
        "ranking": study.ranked,
        "reference": study.reference,
        "window": _window(study),
        "metrics": list(_metrics(study)),
        "overall": groups.overall,
        "costs": cost_facts(study),
        "intervals": _intervals(study),
        "slicings": groups.slicings,
        "trends": [_trend(study, name) for name in study.models if study.spec.time],
        "calibration": list(_calibration(study)),
        "scores": kept_scores(study, frame, groups.labels),
    }


def _window(study: Study) -> model.Window | None:
    calendar = study.rows.timeline.calendar
    if calendar is None:
        return None
    ends = calendar.wall if calendar.axis == "number" else calendar.label
    first, last = map(ends, study.scored_steps)
    return model.Window.model_validate({"from": first, "to": last})


def _metrics(study: Study) -> Iterator[model.MetricFacts]:
    for measure in study.measures:
        metric = measure.metric
        yield model.MetricFacts(
            name=measure.name,
            id=measure.id,
            unit=metric.unit,
            best=metric.best,
            aims_at=metric.aims_at,
            symmetric=treats_alike(study.spec, measure),
        )


def _intervals(study: Study) -> model.Intervals:
    blocks, calendar = study.rows.blocks, study.rows.timeline.calendar
    unit = {"times": "block", "series": "sid"}.get(blocks.kind)
    length = Duration(*(part * blocks.length for part in calendar.step)) if calendar else None
    return model.Intervals(
        confidence=study.spec.confidence,
        blocks=blocks.kind,
        count=study.sums.overall[unit].n_unique() if unit else study.n,
        length=None if length is None else str(length),
    )


def _comparisons(study: Study, of_gates: list[model.Comparison]) -> list[model.Comparison]:
    usual = (
        study.comparison(measure, duel)
        for measure in filter(None, (study.headline, study.cost))
        for duel in study.with_interval(study.duels(measure)).iter_rows(named=True)
        if study.rows.forecasts[duel["forecast"]].is_model
    )
    every = [*usual, *of_gates]
    return list({(c.metric, c.model, c.against, *c.slice.items()): c for c in every}.values())


def _trend(study: Study, name: str) -> model.Trend:
    calendar, spec = study.rows.timeline.calendar, study.spec
    assert calendar
    is_mean = spec.has_cutoffs and spec.keep_forecasts == "all"
    per = pl.col("weight") if is_mean else 1
    amounts = pl.col("actual", "forecast") / per
    found = study.over_time(name).with_columns(amounts).drop("weight")
    columns = {each.name: rounded(each).to_list() for each in found.drop("t").fill_nan(None)}
    times = calendar.labels(found["t"])
    return model.Trend(model=name, times=times, is_mean=is_mean, **columns)


def _calibration(study: Study) -> Iterator[model.Calibration]:
    for each in study.rows.models:
        for level, questions in study.calibration(each).items():
            below, at_or_below = (study.value(question, each.name) for question in questions)
            yield model.Calibration(
                model=each.name, level=level, below=below, at_or_below=at_or_below
            )


def _fingerprint(study: Study) -> str:
    """From sums that cannot cancel, cut at a binary digit, where decimal data rarely ties."""
    amounts = [study.n, study.sums.by_status[Status.SCORED][1]]
    for question in (study.fact(probes.absolute_error), study.fact(probes.squared_error)):
        amounts.extend(study[question]["value"].fill_null(0))
    parts = [(round(fraction * 2**36), power) for fraction, power in map(math.frexp, amounts)]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
