"""What a metric may use of one scored row and one forecast, as SQL."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise


class UnsuitableError(Exception):
    """The metric has no meaning for this forecast. The message says why."""


def number(value: float) -> str:
    """A literal that every engine reads as a 64-bit float."""
    text = repr(float(value))
    return f"({text})" if "e" in text else f"({text}e0)"


class Blend(str):
    """SQL that equals other SQL times constants, added up. Its sum follows from their sums."""

    factors: Mapping[str, str]

    @classmethod
    def of_sides(cls, sql: str, error: str, high: str, low: str, level: float | None) -> str:
        """For a loss of `high` a unit too high and `low` a unit too low, which aims at `level`."""
        if level is None or not 0.001 <= level <= 0.999:  # Past these, the sums would cancel.
            return sql
        blend = cls(sql)
        blend.factors = {f"abs({error})": f"({high} + {low}) / 2", error: f"({high} - {low}) / 2"}
        return blend


@dataclass(frozen=True)
class Row:
    column: str | None = None  # A point forecast's value.
    quantiles: Mapping[float, str] = field(default_factory=dict)  # By rising level.
    unit_high: str = "unit_high"
    unit_low: str = "unit_low"
    target: float | None = None  # The costs' quantile, if it is the same for every row.
    quadratic: bool = False
    share: str = "1"  # The row's part of a series and time that was forecast more than once.
    centre: str = "0"  # As `actual_centre`, for the prediction.
    own: Mapping[str, Callable[[str], str]] = field(default_factory=dict)  # Prediction to SQL.

    actual = "y"
    scale = "scale"
    squared_scale = "squared_scale"
    # Near the group's mean when that is needed for precision, else 0.
    actual_centre = "actual_centre"

    @property
    def prediction(self) -> str:
        return self.at(0.5)

    @property
    def error(self) -> str:
        return f"({self.prediction} - {self.actual})"

    @property
    def levels(self) -> Mapping[float, str]:
        """The quantiles, with a point forecast as a lone median."""
        return self.quantiles or {0.5: self.prediction}

    def at(self, level: float) -> str:
        """The forecast at a quantile level. A point forecast stands for any level."""
        if self.column is not None:
            return self.column
        if level in self.quantiles:
            return self.quantiles[level]
        for below, above in pairwise(self.quantiles):
            if below < level < above:
                return self._between(below, above, number(level))
        raise UnsuitableError(f"the model's quantile levels do not reach {level:g}")

    def interval(self, width: float) -> tuple[str, str]:
        if self.column is not None:
            raise UnsuitableError("a point forecast has no interval")
        low, high = round((1 - width) / 2, 9), round((1 + width) / 2, 9)
        if low not in self.quantiles or high not in self.quantiles:
            raise UnsuitableError(f"the model lacks the quantile levels {low:g} and {high:g}")
        return self.quantiles[low], self.quantiles[high]

    @property
    def decision(self) -> str:
        """What one would act on: the forecast at the costs' quantile, or its nearest level."""
        if self.column is not None:
            return self.column
        first, last = min(self.quantiles), max(self.quantiles)
        if self.target is not None:
            return self.at(min(max(self.target, first), last))
        level = f"({self.unit_low} / nullif({self.unit_low} + {self.unit_high}, 0))"
        spans = "".join(
            f" WHEN {level} <= {number(above)} THEN {self._between(below, above, level)}"
            for below, above in pairwise(self.quantiles)
        )
        lowest = f"WHEN {level} <= {number(first)} THEN {self.quantiles[first]}"
        return f"(CASE {lowest}{spans} ELSE {self.quantiles[last]} END)"

    def cost_of(self, prediction: str) -> str:
        error = f"({prediction} - {self.actual})"
        size = f"{error} * {error}" if self.quadratic else f"abs({error})"
        cost = f"CASE WHEN {error} > 0 THEN {self.unit_high} ELSE {self.unit_low} END * {size}"
        varies = self.unit_high == Row.unit_high
        level = None if self.quadratic or varies else self.target
        return Blend.of_sides(cost, error, self.unit_high, self.unit_low, level)

    def _between(self, below: float, above: float, level: str) -> str:
        low, high = self.quantiles[below], self.quantiles[above]
        part = f"({level} - {number(below)}) / {number(above - below)}"
        return f"({low} + ({high} - {low}) * {part})"
