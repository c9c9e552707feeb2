"""Every score as one table, and the part of it that the JSON holds."""

import polars as pl

from evalspec.metrics.recipe import Measure
from evalspec.scorecard.frame import NUMBERS, SCHEMA, slicing_name
from evalspec.scorecard.model import Score
from evalspec.scoring.study import Study


def score_frame(study: Study) -> pl.DataFrame:
    """By group, then forecast, then metric."""
    groups, forecasts, measures = study.sums.group_count, study.rows.forecasts, study.measures
    numbers = pl.concat((_numbers(study, measure) for measure in measures), rechunk=True)
    row = pl.int_range(numbers.height, dtype=pl.UInt32, eager=True)
    measure, pair = row % len(measures), row // len(measures)
    forecast, group = pair % len(forecasts), pair // len(forecasts)
    slicings = (
        pl.DataFrame({"slice": each.texts}).with_columns(
            slicing=pl.lit(slicing_name(each.labels.columns))
        )
        for each in study.sums.groups
    )
    roles = ["model" if each.is_model else "baseline" for each in forecasts.values()]
    names = {"metric": [m.name for m in measures], "metric_id": [m.id for m in measures]}
    parts = [
        pl.concat(slicings, rechunk=True)[group],
        pl.DataFrame({"model": list(forecasts), "role": roles})[forecast],
        pl.DataFrame(names)[measure],
        numbers[(measure * len(forecasts) + forecast) * groups + group],
    ]
    columns = {column.name: column for part in parts for column in part.get_columns()}
    return pl.DataFrame([columns[name] for name in SCHEMA])


def kept_scores(
    study: Study, frame: pl.DataFrame, labels: dict[int, dict[str, str | None]]
) -> list[Score]:
    """The scores of the groups that have a label."""
    each = frame.height // study.sums.group_count
    rows = [row for group in labels for row in range(group * each, (group + 1) * each)]
    found = frame.drop("slicing", "slice")[rows].to_dicts()
    slices = (label for label in labels.values() for _ in range(each))
    return [Score(slice=label, **score) for label, score in zip(slices, found, strict=True)]


def _numbers(study: Study, measure: Measure) -> pl.DataFrame:
    """By forecast, then group."""
    scores, question = study.with_interval(study.scores(measure)), study.skill(measure)
    skill = study.with_interval(question).select("skill", skill_low="low", skill_high="high")
    if question.subjects:
        groups = study.sums.group_count
        start = list(study.rows.forecasts).index(study.reference or "") * groups
        skill = pl.concat([skill[:start], skill.clear(groups), skill[start:]])
    else:
        skill = skill.clear(scores.height)
    return scores.drop("skill").hstack(skill).select("n", *NUMBERS, "undefined")
