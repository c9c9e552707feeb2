"""The scores as a table: what scores.parquet holds."""

import json
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from evalspec.errors import DataError
from evalspec.scorecard.model import Score

NUMBERS = ("value", "low", "high", "skill", "skill_low", "skill_high")
SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("slicing", "slice", "model", "role", "metric", "metric_id"), pl.String),
        "n": pl.Int64,
        **dict.fromkeys(NUMBERS, pl.Float64),
        "undefined": pl.String,
    }
)


def slicing_name(names: Iterable[str]) -> str:
    return ", ".join(names)


def frame_of(scores: Iterable[Score]) -> pl.DataFrame:
    def text(score: Score) -> dict[str, str]:
        group = json.dumps(score.slice, separators=(",", ":"), ensure_ascii=False)
        return {"slicing": slicing_name(score.slice), "slice": group}

    return pl.DataFrame([score.model_dump() | text(score) for score in scores], schema=SCHEMA)


def read_frame(file: Path) -> pl.DataFrame:
    try:
        return pl.read_parquet(file, glob=False, hive_partitioning=False)
    except (OSError, pl.exceptions.PolarsError):
        raise DataError(f"{file} is damaged. Run its spec again.") from None
