"""Every score as one table, and the part of it that the JSON holds."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import polars as pl

from evalspec.scorecard.finding import Slice
from evalspec.scorecard.frame import SCHEMA, slicing_name
from evalspec.scoring.study import Study


def score_frame(study: Study) -> pl.DataFrame:
    """By metric, then forecast, then group. The parts share their columns of text."""
    groups = study.sums.group_count
    texts = (
        pl.concat(
            pl.DataFrame({"slicing": slicing_name(each.labels.columns), "slice": each.texts})
            for each in study.sums.groups
        )
        .rechunk()
        .to_dict()
    )

    @cache
    def every(text: str) -> pl.Series:
        return pl.Series([text]).new_from_index(0, groups)

    parts = []
    for measure in study.measures:
        scores = study.with_interval(study.scores(measure)).iter_slices(groups)
        for (name, forecast), own in zip(study.rows.forecasts.items(), scores, strict=True):
            role = "model" if forecast.is_model else "baseline"
            words = {"model": name, "role": role, "metric": measure.name, "metric_id": measure.id}
            columns = own.to_dict() | study.skills(measure)[name].to_dict() | texts
            columns |= {key: every(word) for key, word in words.items()}
            parts.append(pl.DataFrame({key: columns[key] for key in SCHEMA}))
    return pl.concat(parts, rechunk=False)


def kept_scores(
    study: Study, frame: pl.DataFrame, labels: Mapping[int, Slice]
) -> list[dict[str, Any]]:
    """The scores of the groups that have a label: by group, then forecast, then metric."""
    groups, forecasts = study.sums.group_count, len(study.rows.forecasts)
    starts = [
        (measure * forecasts + forecast) * groups
        for forecast in range(forecasts)
        for measure in range(len(study.measures))
    ]
    rows = [start + group for group in labels for start in starts]
    found = frame.drop("slicing", "slice")[rows].to_dict(as_series=False)
    found["slice"] = [label for label in labels.values() for _ in starts]
    return [dict(zip(found, row, strict=True)) for row in zip(*found.values(), strict=True)]
