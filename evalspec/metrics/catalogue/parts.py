"""Row terms and recipes that several metrics share."""

from collections.abc import Callable
from typing import Any

from evalspec.metrics.quantity import Quantity
from evalspec.metrics.recipe import WEIGHTLESS, Argument, Recipe, Sums, Term, count, mean, ratio
from evalspec.metrics.row import Blend, Row, number

LEVEL = Argument(0.9, "between 0 and 1", lambda value: 0 < value < 1)
SCALED = frozenset({"scale"})
ALL_ZERO = "every actual is 0"
NO_SCALE = "no series has a history that changes, to scale by"
# A sum of squares this many times the variance loses digits when the mean is taken out of it.
CANCELLING = 1e4


def absolute(row: Row) -> str:
    return f"abs({row.actual if row.column == number(0) else row.error})"


def squared(row: Row) -> str:
    return f"{row.error} * {row.error}"


def over_volume(top: str, row: Row) -> Recipe:
    return ratio(top, Term(f"abs({row.actual})"), ALL_ZERO)


def share(condition: str) -> Recipe:
    return mean(count(condition).sql)


def pinball_loss(row: Row, prediction: str, level: float) -> str:
    error = f"({prediction} - {row.actual})"
    loss = f"(abs({error}) * {number(0.5)} + {error} * {number(0.5 - level)})"
    return Blend.of_sides(loss, error, number(1 - level), number(level), level)


def twice_mean_pinball(row: Row) -> str:
    losses = " + ".join(pinball_loss(row, value, level) for level, value in row.levels.items())
    return f"({losses}) * {number(2 / len(row.levels))}"


def winkler(row: Row, width: float) -> str:
    low, high = row.interval(width)
    misses = f"(greatest({low} - {row.actual}, 0) + greatest({row.actual} - {high}, 0))"
    return f"({high} - {low} + {misses} * {number(2 / (1 - width))})"


def scaled(value: str, scale: str) -> Recipe:
    return mean(f"{value} / {scale}", f"{scale} > 0", NO_SCALE)


def share_of_variance(row: Row, unexplained: Callable[[Sums], Quantity], **more: Term) -> Recipe:
    centred = f"({row.actual} - {row.actual_centre})"
    terms = {
        "n": count(),
        "weight": count(weighted=True),
        "actual": Term(centred),
        "actual2": Term(f"{centred} * {centred}"),
        "least": Term(row.actual, "min"),
        "most": Term(row.actual, "max"),
        **more,
    }

    def variance(sums: Sums) -> Quantity:
        return spread(sums["actual"], sums["actual2"], sums["weight"])

    def constant(sums: Sums) -> Any:
        return (sums["least"].value == sums["most"].value).fill_null(value=True)

    def is_imprecise(sums: Sums) -> Any:
        floor = variance(sums).value * CANCELLING
        return ~constant(sums) & ((sums["actual2"].value > floor) | (sums["error2"].value > floor))

    return Recipe(
        terms,
        lambda sums: (unexplained(sums) / variance(sums)).complement(),
        {**WEIGHTLESS, "the actuals are constant": constant},
        is_imprecise,
    )


def spread(total: Quantity, squares: Quantity, weight: Quantity) -> Quantity:
    return squares - total * total / weight
