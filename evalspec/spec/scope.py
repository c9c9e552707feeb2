"""The parts of a spec that choose and group rows: the window, the grain and slices."""

import re
from datetime import date, datetime
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_serializer, model_validator

from evalspec.spec.base import MANY, Names, Part, Text
from evalspec.spec.durations import Length, PositiveLength

Period = Literal["day", "week", "month", "quarter", "year", "weekday", "hour"]
HORIZON = "horizon"
SIZE_DECILE = "size_decile"


def moment(text: str) -> int | date | datetime:
    """A point in time as a spec or an option writes it."""
    try:
        if re.fullmatch(r"-?\d{1,18}", text):
            return int(text)
        return date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(
            f"{text!r} is not a time. Write 2025-03-01, 2025-03-01T12:00 or a whole number."
        ) from None


class Window(Part):
    """The times to score."""

    last: PositiveLength | None = Field(None, description="How far back from the latest actual")
    start: str | None = Field(None, alias="from", description="The first time, included")
    end: str | None = Field(None, alias="to", description="The last time, included")
    settle: Length | None = Field(None, description="How long actuals take to become final")

    @field_validator("start", "end", mode="before")
    @classmethod
    def _is_a_time(cls, value: Any) -> Any:
        if isinstance(value, str | int | date):
            moment(str(value))
            return str(value)
        return value

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.last and (self.start or self.end):
            raise ValueError("give `last`, or `from` and `to`, not both.")
        ends = [moment(text) for text in (self.start, self.end) if text]
        keys = [end if isinstance(end, int) else int(f"{end:%Y%m%d}") for end in ends]
        if keys != sorted(keys):
            raise ValueError("`from` is after `to`. Swap them.")
        return self


class Grain(Part):
    """The level to sum actuals and predictions to before scoring."""

    series: Names | None = Field(None, description="The columns to keep apart; [] sums all series")
    step: PositiveLength | None = Field(None, description="The length of time to sum over")


class Dimension(Part):
    """One way to group rows."""

    column: Text | None = Field(None, description="A column, `horizon` or `size_decile`")
    period: Period | None = Field(None, description="A part of `time`")
    buckets: int | None = Field(
        None, ge=2, le=1000, description="Cut the column into this many ranges of equal count"
    )
    edges: Annotated[tuple[float, ...], MANY] | None = Field(
        None, min_length=1, max_length=1000, description="Cut the column at these values"
    )

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.column is None) == (self.period is None):
            raise ValueError("give either `column` or `period`.")
        if self.is_cut and (self.period or (self.buckets and self.edges)):
            raise ValueError("give a `column` with either `buckets` or `edges`.")
        if any(low >= high for low, high in pairwise(self.edges or ())):
            raise ValueError("`edges` must rise. Put them in order, each once.")
        return self

    @model_serializer(mode="wrap")
    def _as_written(self, handler: Any) -> Any:
        given = {key: value for key, value in handler(self).items() if value is not None}
        return self.column if given.keys() == {"column"} else given

    @property
    def name(self) -> str:
        return self.column or self.period or ""

    @property
    def is_cut(self) -> bool:
        return bool(self.buckets or self.edges)


DimensionOrName = Annotated[
    Dimension,
    BeforeValidator(
        lambda value: {"column": value} if isinstance(value, str | int) else value,
        json_schema_input_type=str | Dimension,
    ),
]
Slicing = tuple[Dimension, ...]
SlicingOrOne = Annotated[tuple[DimensionOrName, ...], Field(min_length=1), MANY]


def names_of(slicing: Slicing) -> frozenset[str]:
    return frozenset(dimension.name for dimension in slicing)
