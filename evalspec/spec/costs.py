"""What a miss costs, and what follows from that without any data."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, WithJsonSchema, field_validator, model_validator

from evalspec.spec.base import Part, Text, scalar_sql

MISS = 0.2  # The miss that the two questions ask about.
Amount = Annotated[float, Field(ge=1e-30, le=1e30)]
UnitCost = Annotated[float | str, WithJsonSchema({"type": ["number", "string"]})]


class Costs(Part):
    """The cost of forecasting too high, and too low."""

    if_20pct_high: Amount | None = Field(None, description="The cost of a forecast 20% too high")
    if_20pct_low: Amount | None = Field(None, description="The cost of a forecast 20% too low")
    when_actual_is: Amount | None = Field(
        None, description="The actual that the two answers are for; it makes them money"
    )
    per_unit_high: UnitCost | None = Field(
        None, description="Money for each unit too high: a number or a SQL expression"
    )
    per_unit_low: UnitCost | None = Field(
        None, description="Money for each unit too low: a number or a SQL expression"
    )
    growth: Literal["linear", "quadratic"] = Field(
        "linear", description="quadratic when big misses hurt out of proportion"
    )
    currency: Text | None = Field(None, description="Shown beside money")
    note: str | None = Field(None, description="Shown to readers")

    @field_validator("per_unit_high", "per_unit_low", mode="plain")
    @classmethod
    def _number_or_expression(cls, value: Any) -> float | str | None:
        if value is None:
            return None
        if not isinstance(value, str | int | float):
            raise ValueError("write a number or a SQL expression.")
        try:
            amount = float(value)
        except ValueError:
            return scalar_sql(str(value))
        if not math.isfinite(amount) or amount < 0:
            raise ValueError("a cost per unit must be a number from 0 up.")
        return amount

    @model_validator(mode="after")
    def _is_one_form(self) -> Self:
        answers = [self.if_20pct_high, self.if_20pct_low]
        per_unit = [self.per_unit_high, self.per_unit_low]
        by_answers = None not in answers and per_unit == [None, None]
        by_units = None not in per_unit and not any([*answers, self.when_actual_is])
        if not (by_answers or by_units):
            raise ValueError(
                "give both `if_20pct_high` and `if_20pct_low` (with `when_actual_is` for money), "
                "or else both `per_unit_high` and `per_unit_low`."
            )
        if per_unit == [0, 0]:
            raise ValueError("both costs are 0, so every forecast is free. Make one above 0.")
        return self

    @property
    def is_money(self) -> bool:
        return self.when_actual_is is not None or self.per_unit_high is not None

    @property
    def per_unit(self) -> tuple[float | str, float | str]:
        """The cost of a unit (or a squared unit) too high, and too low."""
        if self.per_unit_high is not None and self.per_unit_low is not None:
            return self.per_unit_high, self.per_unit_low
        high, low = self.if_20pct_high or 0, self.if_20pct_low or 0
        if self.when_actual_is is None:
            size = (high + low) / 2
        else:
            size = (MISS * self.when_actual_is) ** (2 if self.growth == "quadratic" else 1)
        return high / size, low / size

    @property
    def target(self) -> float | None:
        """The quantile (or expectile) that costs least, unless the costs vary by row."""
        high, low = self.per_unit
        if isinstance(high, str) or isinstance(low, str):
            return None if self.are_unequal else 0.5
        return round(low / (low + high), 9)

    @property
    def vary(self) -> bool:
        return any(isinstance(side, str) for side in self.per_unit)

    @property
    def are_unequal(self) -> bool:
        """Whether the two sides are written differently."""
        high, low = self.per_unit
        if isinstance(high, str) and isinstance(low, str):
            from evalspec.spec.expressions import canonical

            return canonical(high) != canonical(low)
        return high != low
