"""Which columns are the actual and the predictions, as far as their names tell."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from evalspec.starter.profile import Profile


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


PREDICTED = _set(
    "forecast forecasts forecasted fcst fc pred preds predicted prediction predictions yhat hat "
    "champion challenger prevision prognose prognostiziert pronostico previsao previsione"
)
ACTUAL = _set(
    "actual actuals y true truth observed observation obs real realized realised reel ist"
)
MEASURED = _set(
    "demand sales sold units quantity qty load consumption consommation verbrauch target value"
)
IDENTIFYING = _set("id index unnamed key code no number sku store item product shop site")
CALENDAR = _set("ds t time step period year month week day hour date horizon lead cutoff")
NOT_A_VALUE = _set("id index unnamed error err residual lower upper lo hi std quantile horizon")
_INTERVAL = re.compile(r"(.+)-(lo|hi)-(\d\d?(?:\.\d+)?)")  # As Nixtla's libraries write one.
_PERCENTILE = re.compile(r"[pq]_?(\d\d?)", re.IGNORECASE)


def words(name: str) -> frozenset[str]:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return frozenset(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", plain).lower()))


def values_in(table: Profile) -> list[str]:
    """The columns that could be an actual or a prediction."""
    return [
        name
        for name in table.named("number")
        if not (words(name) & NOT_A_VALUE or (words(name) and words(name) <= CALENDAR))
    ]


def likely_actuals(values: Sequence[str]) -> list[str]:
    """Only a list of one is an answer."""
    others = [name for name in values if not words(name) & PREDICTED]
    plainly = [name for name in others if words(name) & ACTUAL]
    return plainly or [name for name in others if words(name) & MEASURED]


def likely_predictions(table: Profile, values: Sequence[str]) -> list[str]:
    if {"unique_id", "ds"} <= table.holds.keys() and "yhat" not in values:
        return list(values)  # Nixtla's libraries name a column after its model.
    return [name for name in values if words(name) & PREDICTED or _PERCENTILE.fullmatch(name)]


def as_models(columns: Sequence[str], table: Profile) -> list[str] | dict[str, Any]:
    """The spec's `predictions`, with the columns of one model's quantiles put together."""
    levels: dict[str, dict[float, str]] = {}
    for name in table.named("number"):
        if found := _INTERVAL.fullmatch(name):
            model, side, width = found.groups()
            middle = next((c for c in (model, f"{model}-median") if c in columns), None)
            level = round(0.5 + float(width) / (200 if side == "hi" else -200), 9)
            if middle:
                levels.setdefault(model, {0.5: middle})[level] = name
    percentiles = {
        int(found[1]) / 100: name for name in columns if (found := _PERCENTILE.fullmatch(name))
    }
    if 0.5 in percentiles and 0 not in percentiles and len(percentiles) > 1:
        levels["quantiles"] = percentiles
    if not levels:
        return list(columns)
    taken = {name for given in levels.values() for name in given.values()}
    models = {name: {"quantiles": dict(sorted(given.items()))} for name, given in levels.items()}
    return {**models, **{name: name for name in columns if name not in taken}}
