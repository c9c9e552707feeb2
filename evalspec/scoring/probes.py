"""Measures that a scorecard is built on, whichever metrics the spec lists."""

from collections.abc import Callable

from evalspec.metrics import catalogue
from evalspec.metrics.catalogue.parts import absolute, squared
from evalspec.metrics.recipe import Measure, Metric, Recipe, Term, count, mean, ratio
from evalspec.metrics.row import Row, number


def probe(recipe: Callable[..., Recipe]) -> Measure:
    """A measure that is not in the catalogue."""
    return Measure(recipe.__name__, Metric(recipe.__name__, recipe, "", best=None))


def total(value: str, *, weighted: bool = True) -> Recipe:
    return Recipe({"top": Term(value, "sum", weighted), "n": count()}, lambda sums: sums["top"])


RELATIVE_BIAS = catalogue.find("relative_bias")
WMAPE = catalogue.find("wmape")


@probe
def row_count(_: Row) -> Recipe:
    return total("1", weighted=False)


@probe
def absolute_error(row: Row) -> Recipe:
    return total(absolute(row))


@probe
def squared_error(row: Row) -> Recipe:
    return total(squared(row), weighted=False)


@probe
def summed_cost(row: Row) -> Recipe:
    return total(row.cost_of(row.decision))


@probe
def cost_when_low(row: Row) -> Recipe:
    return mean(
        f"CASE WHEN {row.decision} < {row.actual} THEN {row.cost_of(row.decision)} ELSE 0 END"
    )


@probe
def target_quantile(row: Row) -> Recipe:
    return ratio(row.unit_low, Term(f"{row.unit_low} + {row.unit_high}"), "every cost is 0")


def _below(row: Row, level: float, comparison: str) -> Recipe:
    return mean(f"CASE WHEN {row.actual} {comparison} {row.at(level)} THEN {number(1)} ELSE 0 END")


@probe
def below(row: Row, level: float) -> Recipe:
    return _below(row, level, "<")


@probe
def at_or_below(row: Row, level: float) -> Recipe:
    return _below(row, level, "<=")


def _costs_below(row: Row, comparison: str) -> Recipe:
    """Where costs vary, the cheapest forecast is a quantile of rows weighted by their stakes."""
    stakes = f"{row.unit_low} + {row.unit_high}"
    top = f"CASE WHEN {row.actual} {comparison} {row.decision} THEN {stakes} ELSE 0 END"
    return ratio(top, Term(stakes), "every cost is 0")


@probe
def costs_below(row: Row) -> Recipe:
    return _costs_below(row, "<")


@probe
def costs_at_or_below(row: Row) -> Recipe:
    return _costs_below(row, "<=")


@probe
def summed_actual(row: Row) -> Recipe:
    return total(row.actual)


@probe
def summed_forecast(row: Row) -> Recipe:
    terms = {"actual": Term(row.actual), "error": Term(row.error), "n": count()}
    return Recipe(terms, lambda sums: sums["actual"] + sums["error"])


@probe
def summed_weight(_: Row) -> Recipe:
    return total("1")


TRENDS = {
    "actual": summed_actual,
    "forecast": summed_forecast,
    "weight": summed_weight,
    "wmape": WMAPE,
    "relative_bias": RELATIVE_BIAS,
}
