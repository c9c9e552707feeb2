"""The keys that say how a table is laid out: its time, series, season and slices."""

from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from itertools import combinations
from typing import Any

import polars as pl

from evalspec.errors import DataError
from evalspec.sources.times import parse_times
from evalspec.starter.profile import Profile
from evalspec.starter.roles import IDENTIFYING, words

_CUTOFF = {"cutoff", "origin", "made", "issued", "created", "reference", "last", "asof", "run"}
_NAMED = {
    "horizon": ("horizon",),
    "model_column": ("model", "model_id", "model_name"),
    "quantile_column": ("quantile", "quantile_level"),
}
_COUNTERS = ("ds", "t", "time", "period", "step")
MOST_CANDIDATES = 8
MOST_GROUPS = 50
MOST_SLICINGS = 3


def layout(
    table: Profile, actuals: Profile | None, values: Collection[str], given: Mapping[str, Any]
) -> dict[str, Any]:
    """`values` are the actual and the predictions. What is `given` is not guessed."""
    free = [name for name in table.holds if name not in values]
    keys = _time_keys(table, free, given)
    if "cutoff" in keys or "time" not in keys:
        keys.pop("horizon", None)
    free = [name for name in free if name not in keys.values()]
    labels = [n for n in free if table.holds[n] == "text" or words(n) & IDENTIFYING]
    if actuals:
        series = [name for name in labels if name in actuals.holds]
    else:
        series = _series(table.cells, labels, list(keys.values())) if "time" in keys else []
    found: dict[str, Any] = {"series": given.get("series") or series, **keys}
    if not (found["series"] or "time" in keys):
        found = {}
    found["season"] = _season(table.cells[keys["time"]]) if "time" in keys else None
    slices = [name for name in labels if 1 < table.cells[name].n_unique() <= MOST_GROUPS]
    slices = [name for name in slices if table.cells[name].n_unique() * 2 <= table.cells.height]
    found["slices"] = slices[:MOST_SLICINGS] + ["horizon"] * bool({"cutoff", "horizon"} & {*keys})
    return {key: value for key, value in found.items() if value}


def of_models(table: Profile, keys: Mapping[str, Any]) -> dict[str, Any]:
    """For a long table. By default, one model's gaps would take those rows from all of them."""
    if "model_column" not in keys:
        return {}
    models = table.cells[keys["model_column"]].drop_nulls().cast(pl.String).str.strip_chars()
    found: dict[str, Any] = {}
    if models.unique_counts().n_unique() > 1:
        found["when_prediction_missing"] = "own_rows"
    rivals = [name for name in models.unique() if "baseline" in words(name)]
    if len(rivals) == 1 and models.n_unique() > 1:
        found["baseline"] = {"model": rivals[0]}
    return found


def _time_keys(table: Profile, free: Sequence[str], given: Mapping[str, Any]) -> dict[str, str]:
    dates = [name for name in free if table.holds[name] == "time"]
    times = dates or [n for n in free if n.lower() in (*_COUNTERS, "cutoff")]
    times = [name for name in times if table.holds[name] != "text"]

    def is_cutoff(name: str) -> bool:
        return bool(words(name) & _CUTOFF) or words(name) in ({"as", "of"}, {"forecast", "date"})

    # The finest: a file may hold the day beside the timestamp.
    ranked = sorted(times, key=lambda n: (is_cutoff(n), -table.cells[n].n_unique()))
    time = given.get("time") or next(iter(ranked), None)
    cutoff = given.get("cutoff") or next((n for n in ranked if n != time and is_cutoff(n)), None)
    keys = {"time": time, "cutoff": cutoff}
    for key, names in _NAMED.items():
        keys[key] = next((name for name in free if name.lower() in names), None)
    return {key: name for key, name in keys.items() if name}


def _series(cells: pl.DataFrame, labels: Sequence[str], keys: Sequence[str]) -> list[str]:
    """The fewest columns that, with the keys, tell the rows apart."""
    if "unique_id" in labels:
        return ["unique_id"]
    counts = {name: cells[name].n_unique() for name in labels}
    usable = sorted((n for n in labels if 1 < counts[n] < cells.height), key=lambda n: -counts[n])

    def identify(names: Sequence[str]) -> bool:
        return pl.DataFrame([cells[name] for name in (*keys, *names)]).n_unique() == cells.height

    usable = usable[:MOST_CANDIDATES]
    if identify(usable):
        for size in range(len(usable) + 1):
            for names in combinations(usable, size):
                if identify(names):
                    return [name for name in labels if name in names]
    return []


def _season(times: pl.Series) -> int | None:
    """A day for finer data, a week for days, else a year; if the data has three of them."""
    if times.dtype == pl.String:
        try:
            times = parse_times(times.unique(), None, str).values
        except DataError:
            return None  # The trial run says what is wrong with these times.
    distinct = times.drop_nulls().unique().sort()
    if distinct.dtype not in (pl.Date, pl.Datetime) or len(distinct) < 2:
        return None
    step, day = distinct.diff().drop_nulls().sort()[0], timedelta(days=1)
    if step < day:
        season = None if day % step else day // step
    else:
        season = {1: 7, 7: 52, 28: 12, 29: 12, 89: 4, 90: 4}.get(step.days)
    return season if season and len(distinct) >= 3 * season else None
