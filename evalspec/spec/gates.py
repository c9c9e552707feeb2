"""What a run must meet, and the findings that a team has agreed to live with."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from evalspec.spec.base import MANY, Part, Text
from evalspec.spec.durations import Length
from evalspec.spec.scope import Dimension, DimensionOrName, Slicing, names_of

PREVIOUS_WINDOW = "previous_window"

Code = Literal[
    "metric-cost-conflict",
    "ranking-reversal",
    "mape-aims-low",
    "mape-zeros",
    "growth-mismatch",
    "aim-mismatch",
    "costs-not-stated",
    "no-better-than-baseline",
    "baseline-incomplete",
    "zero-forecast-wins",
    "biased",
    "biased-slice",
    "off-target",
    "off-target-slice",
    "weak-slice",
    "outliers-dominate",
    "missing-predictions",
    "missing-actuals",
    "quantiles-cross",
    "rescale-saving",
]
Group = dict[Text, str | None]


class Gate(Part):
    """A condition that fails the run when it is not met."""

    metric: Text | None = Field(None, description="The metric to test")
    model: Text | None = Field(None, description="One model; otherwise every model")
    each: Annotated[tuple[DimensionOrName, ...], MANY] = Field(
        (), description="Test every group of this slicing"
    )
    group: Group = Field(default_factory=dict, description="Test this one group")
    min: float | None = Field(None, description="The lowest value that passes")
    max: float | None = Field(None, description="The highest value that passes")
    min_skill: float | None = Field(None, le=1, description="The lowest skill that passes")
    against: Text | None = Field(
        None, description="The rival for `min_skill`: a model, a baseline or previous_window"
    )
    confident: bool = Field(False, description="Test the worse end of the interval")
    min_rows: int = Field(0, ge=0, description="With `each`, pass over smaller groups")
    min_share_scored: float | None = Field(
        None, ge=0, le=1, description="The least share of rows with an actual and a forecast"
    )
    max_age: Length | None = Field(
        None, description="The greatest age of the latest time with an actual and a forecast"
    )

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if [self.metric, self.min_share_scored, self.max_age].count(None) != 2:
            raise ValueError("give one of `metric`, `min_share_scored` and `max_age`.")
        bounds = [self.min, self.max, self.min_skill]
        if self.metric is None:
            options = (self.model, self.each, self.group, self.against, self.confident)
            if any(options) or self.min_rows or bounds.count(None) < 3:
                raise ValueError("`min_share_scored` and `max_age` each stand alone in a gate.")
        elif bounds.count(None) == 3:
            raise ValueError("give `min`, `max` or `min_skill`, or the gate tests nothing.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`, so nothing can pass. Swap them.")
        if self.against and self.min_skill is None:
            raise ValueError("`against` needs `min_skill`.")
        if self.each and self.group:
            raise ValueError("give `each` or `group`, not both.")
        return self

    @property
    def slicing(self) -> Slicing:
        return self.each or tuple(Dimension(column=name) for name in self.group)

    def tests(self, slicing: Slicing) -> bool:
        """Whether this is the gate's slicing. A `group` names its dimensions, however they cut."""
        return {*self.each} == {*slicing} if self.each else {*self.group} == names_of(slicing)


class Acceptance(Part):
    """A finding that stays in the scorecard but no longer trips --strict."""

    finding: Code = Field(description="The finding's code")
    reason: Text = Field(description="Why it is accepted")
    until: date | None = Field(None, description="The last day on which this holds")
    model: Text | None = Field(None, description="Only for this model")
    metric: Text | None = Field(None, description="Only for this metric")
    group: Group = Field(default_factory=dict, description="Only for this group")
