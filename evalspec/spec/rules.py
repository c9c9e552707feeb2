"""Mistakes that lie between a spec's keys, where no one key is wrong alone."""

import re
from collections.abc import Iterator

from evalspec.errors import suggest
from evalspec.spec.base import fold
from evalspec.spec.gates import PREVIOUS_WINDOW, Gate
from evalspec.spec.model import LONGEST_NAME, NAME, Location, Spec
from evalspec.spec.scope import names_of

Mistakes = Iterator[tuple[Location, str]]
MOST_SCORES_A_GROUP = 2000


def mistakes_in(spec: Spec) -> Mistakes:
    if not re.fullmatch(NAME, spec.name) or len(spec.name.encode()) > LONGEST_NAME:
        yield ("name",), "a name is up to 100 letters, digits, '.', '_' and '-', as in 'demand'."
    for rule in (_time, _long_table, _metrics, _baselines, _slices, _grain, _gates, _acceptances):
        yield from rule(spec)


def forecast_names(spec: Spec, models: list[str]) -> list[str]:
    """The name that each baseline is scored under."""
    return [
        f"baseline_{each.name}" if each.name in models and not each.model else each.name
        for each in spec.baseline
        if each.method != "none"
    ]


def _time(spec: Spec) -> Mistakes:
    for key in ("cutoff", "horizon", "step", "window"):
        if getattr(spec, key) and not spec.time:
            yield (key,), f"`{key}` needs `time`. Name the column of dates."
    if spec.season != 1 and not spec.time:
        yield ("season",), "`season` needs `time`. Name the column of dates."
    if spec.cutoff and spec.horizon:
        yield ("horizon",), "give `cutoff` or `horizon`, not both."
    if spec.actuals_from and not (spec.time or spec.series):
        yield ("actuals_from",), "actuals are matched on `series` and `time`. Give one or both."
    if spec.average == "series" and not spec.series:
        yield ("average",), "averaging over series needs `series`. Name its columns."
    if len({*map(fold, spec.series)}) < len(spec.series):
        yield ("series",), "a column is listed twice. List each once."


def _long_table(spec: Spec) -> Mistakes:
    if not spec.is_long:
        return
    if [model.quantiles for model in spec.predictions.values()] != [None]:
        yield ("predictions",), "in a long table this is the one column that holds the values."
    if not (spec.time or spec.series):
        key = "model_column" if spec.model_column else "quantile_column"
        yield (key,), "a long table needs `series` or `time`, to tell which rows belong together."


def _metrics(spec: Spec) -> Mistakes:
    names = [choice.name for choice in spec.metrics]
    for index, name in enumerate(names):
        if name in names[:index]:
            yield ("metrics", index), f"{name!r} is listed twice. List it once."
        yield from _metric(spec, name, ("metrics", index))
    scored = {*names, *(gate.metric for gate in spec.gates if gate.metric)}
    if len(scored) * len(spec.predictions) > MOST_SCORES_A_GROUP:
        yield (
            ("metrics",),
            f"{len(scored)} metrics for {len(spec.predictions)} models are over the limit of "
            f"{MOST_SCORES_A_GROUP:,} scores for each group. Split the spec.",
        )


def _metric(spec: Spec, name: str, at: Location) -> Mistakes:
    measure = spec.measure(name)
    needs = measure.metric.needs
    if measure.metric.argument and not 0 < (measure.argument or 0) < 1 and "@" not in name:
        yield (
            at,
            f"bare {name} takes its quantile from `costs` that are linear, above 0 and the same "
            f"for every row. Write the level, as in '{name}@0.75', or use 'cost'.",
        )
    if "costs" in needs and not spec.costs:
        yield at, f"{name} needs `costs`. Add `if_20pct_high` and `if_20pct_low` under it."
    if "share" in needs and spec.costs and not spec.costs.is_money:
        yield at, f"{name} needs money, and two answers are only a ratio. Add `when_actual_is`."
    if "scale" in needs and not spec.time:
        yield at, f"{name} is scaled by each series' history, so it needs `time`."
    if "scale" in needs and spec.grain:
        yield at, f"the scale of {name} cannot be summed to a `grain`. Remove one of them."
    if spec.average == "series" and not measure.metric.by_series:
        yield at, f"{name} has no meaning under `average: series`. Remove one of them."


def _baselines(spec: Spec) -> Mistakes:
    names = forecast_names(spec, list(spec.predictions))
    if len(set(names)) < len(names):
        yield ("baseline",), "two baselines have the same name. List each once."
    for index, each in enumerate(spec.baseline):
        at = ("baseline", index)
        if each.method == "none" and len(spec.baseline) > 1:
            yield at, "'none' cannot stand beside another baseline. Remove one."
        if each.method not in (None, "none", "mean") and not spec.time:
            yield at, f"{each.method} looks back in time, so it needs `time`."
        if each.model and not spec.model_column and each.model not in spec.predictions:
            yield at, f"{each.model!r} is not a model. {suggest(each.model, spec.predictions)}"


def _slices(spec: Spec) -> Mistakes:
    seen: list[frozenset[str]] = []
    for index, slicing in enumerate(spec.slices):
        names = names_of(slicing)
        if len(names) < len(slicing) or names in seen:
            yield ("slices", index), "this groups by the same name twice. Keep one."
        seen.append(names)
    crosses = [(("slices", i), slicing) for i, slicing in enumerate(spec.slices)]
    for at, slicing in [*crosses, *((("gates", i), g.each) for i, g in enumerate(spec.gates))]:
        if any(dimension.period for dimension in slicing) and not spec.time:
            yield at, "a `period` needs `time`. Name the column of dates."


def _grain(spec: Spec) -> Mistakes:
    if not spec.grain:
        return
    at = ("grain",)
    if spec.grain.step is None and spec.grain.series is None:
        yield at, "give `series`, `step` or both."
    if spec.grain.step and not spec.time:
        yield at, "a grain's `step` needs `time`. Name the column of dates."
    if spec.has_quantiles or any(isinstance(p.aims_at, float) for p in spec.predictions.values()):
        yield at, "quantiles cannot be summed. Remove `grain`, or score point forecasts."
    if "trailing_quantile" in spec.methods:
        yield at, "quantiles cannot be summed. Remove `grain` or the trailing_quantile baseline."
    if spec.weight:
        yield at, "weights cannot be summed. Remove `grain` or `weight`."


def _gates(spec: Spec) -> Mistakes:
    listed = {choice.name for choice in spec.metrics}
    for index, gate in enumerate(spec.gates):
        at = ("gates", index)
        if gate.max_age and not spec.time:
            yield at, "`max_age` needs `time`. Name the column of dates."
        if gate.metric:
            try:
                spec.measure(gate.metric)
            except ValueError as error:
                yield (*at, "metric"), str(error)
                continue
            if gate.metric not in listed:
                yield from _metric(spec, gate.metric, (*at, "metric"))
            yield from _rivals(spec, gate, gate.metric, at)


def _rivals(spec: Spec, gate: Gate, metric: str, at: Location) -> Mistakes:
    baselines = forecast_names(spec, list(spec.predictions))
    if gate.min_skill is not None and not spec.measure(metric).has_skill:
        yield at, f"{metric} has no skill, as its best value is not a floor of 0. Use min or max."
    if gate.min_skill is not None and not (gate.against or baselines):
        yield at, "`min_skill` needs a `baseline`, or a rival under `against`."
    window = spec.window
    if gate.against == PREVIOUS_WINDOW and not (window and (window.last or window.start)):
        yield at, "previous_window needs a `window` with `last` or `from`."
    if gate.model and gate.model == gate.against:
        yield at, "a model cannot be tested against itself. Name another rival."
    if not spec.model_column:
        known = [*spec.predictions, *baselines]
        for key, name in (("model", gate.model), ("against", gate.against)):
            valid = [*known, PREVIOUS_WINDOW] if key == "against" else known
            if name and name not in valid:
                yield (*at, key), f"{name!r} is not a model or baseline. {suggest(name, valid)}"


def _acceptances(spec: Spec) -> Mistakes:
    for index, acceptance in enumerate(spec.accept):
        try:
            spec.measure(acceptance.metric or "mae")
        except ValueError as error:
            yield ("accept", index, "metric"), str(error)
