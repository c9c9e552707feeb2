"""Every metric, by name. To add one, decorate its recipe with `metric` in its family's module.

The SQL must mean the same on every engine: guard each division, and use `ln`, not `log`.
"""

from functools import lru_cache
from typing import Any

from evalspec.errors import suggest
from evalspec.metrics.catalogue import costs, points, quantiles
from evalspec.metrics.recipe import Measure, Metric, Recipe, mean
from evalspec.metrics.row import Row

CATALOGUE = {
    each.name: each
    for family in (points, quantiles, costs)
    for each in vars(family).values()
    if isinstance(each, Metric)
}
ALIASES = {"wape": "wmape"}


def find(name: str, target_quantile: float | None = None) -> Measure:
    """The measure that a spec means by `name`. Raises ValueError with the next step."""
    stem, at, text = (part.strip() for part in name.lower().partition("@"))
    if stem not in CATALOGUE and stem not in ALIASES:
        raise ValueError(f"{name!r} is not a metric. {suggest(stem, CATALOGUE)}")
    found = CATALOGUE[ALIASES.get(stem, stem)]
    if found.argument is None:
        if at:
            raise ValueError(f"{stem} takes no number. Write {stem!r}.")
        return Measure(name, found)
    if found.aims_at == "quantile" and not at:
        return Measure(name, found, target_quantile)
    try:
        value = round(float(text), 9)
    except ValueError:
        value = float("nan")
    if not found.argument.accepts(value):
        example = f"{stem}@{found.argument.example:g}"
        raise ValueError(f"{stem} takes a number {found.argument.rule}, as in {example!r}.")
    return Measure(name, found, value)


@lru_cache(maxsize=256)  # Measures are compared by their recipe, so a name must keep its own.
def own(name: str) -> Measure:
    """A user's metric: the mean of their expression, on the rows where it has a value."""

    def recipe(row: Row) -> Recipe:
        value = row.own[name](row.prediction)
        known = mean(value, f"{value} IS NOT NULL", "the expression has no value on any row")
        return known.unless(f"isinf({value})", "the expression is infinite on a row")

    traits: dict[str, Any] = {"unit": "number", "best": None, "bounds": (None, None)}
    return Measure(name, Metric(name, recipe, "Your own metric", symmetric=False, **traits))
