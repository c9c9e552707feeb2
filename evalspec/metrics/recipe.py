"""The shape of a metric: terms to reduce over rows, then a formula."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from evalspec.metrics.quantity import Quantity
from evalspec.metrics.row import Row

if TYPE_CHECKING:
    from polars import Expr, Series

Number = TypeVar("Number", float, "Expr")
Sums = Mapping[str, Quantity]
Test = Callable[[Sums], "Series"]
NO_WEIGHT = "every weight is 0"
WEIGHTLESS: Mapping[str, Test] = {NO_WEIGHT: lambda sums: sums["weight"].value == 0}


class Term(NamedTuple):
    """SQL for each row, and its reduction. Equal terms are computed once."""

    sql: str
    reduce: Literal["sum", "min", "max", "median"] = "sum"
    weighted: bool = True


def count(condition: str | None = None, *, weighted: bool = False) -> Term:
    return Term(f"CASE WHEN {condition} THEN 1 ELSE 0 END" if condition else "1", "sum", weighted)


@dataclass(frozen=True)
class Recipe:
    terms: Mapping[str, Term]  # `n` counts the rows that the value stands on.
    formula: Callable[[Sums], Quantity]
    undefined: Mapping[str, Test] = field(default_factory=dict)  # By reason; the first that fits.
    imprecise: Test | None = None  # Where the sums must be taken again about the group's centre.

    def then(self, finish: Callable[[Quantity], Quantity]) -> Recipe:
        return replace(self, formula=lambda sums: finish(self.formula(sums)))

    def unless(self, condition: str, reason: str) -> Recipe:
        """Undefined for a group in which any row meets the condition."""
        return replace(
            self,
            terms={**self.terms, "outside": count(condition)},
            undefined={reason: lambda sums: sums["outside"].value > 0, **self.undefined},
        )

    def signed(self, gross: str) -> Recipe:
        """For a ratio whose top may cancel to 0, out of amounts of size `gross`."""
        return replace(
            self,
            terms={**self.terms, "gross": Term(gross)},
            formula=lambda sums: sums["top"].net_of(sums["gross"]) / sums["bottom"],
        )


def ratio(top: str, bottom: Term, if_empty: str, rows: str | None = None) -> Recipe:
    return Recipe(
        {"top": Term(top), "bottom": bottom, "n": count(rows), "weight": count(weighted=True)},
        lambda sums: sums["top"] / sums["bottom"],
        {**WEIGHTLESS, if_empty: lambda sums: sums["bottom"].value == 0},
    )


def mean(value: str, where: str | None = None, if_empty: str = NO_WEIGHT) -> Recipe:
    top = f"CASE WHEN {where} THEN {value} ELSE 0 END" if where else value
    return ratio(top, count(where, weighted=True), if_empty, where)


def reduced(value: str, reduce: Literal["max", "median"]) -> Recipe:
    return Recipe(
        {"value": Term(value, reduce), "n": count()},
        lambda sums: sums["value"],
        {NO_WEIGHT: lambda sums: sums["value"].value.is_null()},
    )


Aim = Literal["mean", "median", "below the median", "quantile", "costs", "distribution"]
Unit = Literal["actual", "percent", "number", "cost"]
Need = Literal["scale", "squared_scale", "costs", "share"]


class Argument(NamedTuple):
    """The number after the @ in a metric's name."""

    example: float
    rule: str
    accepts: Callable[[float], bool]


@dataclass(frozen=True)
class Metric:
    name: str
    recipe: Callable[..., Recipe]  # Takes the row, then the argument if there is one.
    meaning: str
    misleads: str = ""
    aims_at: Aim | None = None
    unit: Unit = "actual"
    # Which value is best. `low` means 0 and never negative, which is what skill needs.
    best: Literal["low", "high", "zero", "argument"] | None = "low"
    bounds: tuple[float | None, float | None] = (0, None)
    # Blind to which side a miss is on, or leaning a fixed way that no costs chose.
    symmetric: bool = True
    growth: Literal["linear", "quadratic"] | None = None
    argument: Argument | None = None
    needs: frozenset[Need] = frozenset()
    by_series: bool = True  # Whether a mean of the series' values has meaning.


def metric(meaning: str, misleads: str, **traits: Any) -> Callable[[Callable[..., Recipe]], Metric]:
    """Makes a metric of a recipe, under the function's name."""
    return lambda recipe: Metric(recipe.__name__, recipe, meaning, misleads, **traits)


@dataclass(frozen=True)
class Measure:
    """A metric with its argument, under the name that the spec gave it."""

    name: str
    metric: Metric
    argument: float | None = None

    @property
    def id(self) -> str:
        suffix = "" if self.argument is None else f"@{self.argument:.9g}"
        return self.metric.name + suffix

    @property
    def has_skill(self) -> bool:
        return self.metric.best == "low"

    def recipe(self, row: Row) -> Recipe:
        arguments = () if self.argument is None else (self.argument,)
        return self.metric.recipe(row, *arguments)

    def badness(self, value: Number) -> Number | None:
        """A number that is lower for the better of two values, if the metric ranks at all."""
        distance = abs(value - (self.argument or 0))
        ranks = {"low": value, "high": -value, "zero": abs(value), "argument": distance}
        return ranks[self.metric.best] if self.metric.best else None
