"""The spec as a whole, and what follows from it alone."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PrivateAttr, WithJsonSchema, field_serializer, field_validator

from evalspec.metrics import catalogue
from evalspec.metrics.recipe import Measure
from evalspec.spec.base import MANY, Names, Part, Text
from evalspec.spec.costs import Costs
from evalspec.spec.durations import PositiveLength
from evalspec.spec.forecasts import BaselineOrName, MetricOrName, Predictions
from evalspec.spec.gates import Acceptance, Gate
from evalspec.spec.scope import SIZE_DECILE, Grain, Slicing, SlicingOrOne, Window
from evalspec.spec.source import Lookup, SourceOrPath

Location = tuple[str | int, ...]
NAME = r"^\w[\w.-]*$"
LONGEST_NAME = 100  # In bytes, which is how file systems count.
NOT_IN_THE_SCORES = {"name", "description", "gates", "accept", "engine", "tolerance"}


@dataclass(frozen=True)
class Origin:
    """Where a spec came from."""

    file: str = "spec"
    folder: Path = field(default_factory=Path.cwd)
    lines: Mapping[Location, int] = field(default_factory=dict)

    def line(self, *location: str | int) -> int | None:
        """The line of a key, or of the nearest enclosing key that was written."""
        path: Location = ()
        for step in location:
            # A bare item stands for a list of one, so an index may have no place in the file.
            if (*path, step) in self.lines:
                path = (*path, step)
        return self.lines.get(path)

    def place(self, *location: str | int) -> str:
        line = self.line(*location)
        return f"{self.file}:{line}" if line else self.file


class Spec(Part):
    """What to score, and how. `load_spec` checks it as a whole and fills in its defaults."""

    version: int = Field(1, ge=1, le=1, description="The spec format")
    name: str = Field("", description="The output folder's name; by default the file's stem")
    description: str | None = Field(None, description="Shown to readers")
    data: SourceOrPath = Field(description="The source of the predictions")
    actuals_from: SourceOrPath | None = Field(
        None, description="The source of the actuals and their history; by default `data`"
    )
    lookups: Annotated[tuple[Lookup, ...], MANY] = Field(
        (), description="Sources joined many-to-one, to add columns"
    )
    actual: Text = Field(description="The column of what happened")
    predictions: Predictions = Field(
        min_length=1, description="A column, a list of columns, or model names to their options"
    )
    model_column: Text | None = Field(None, description="In a long table, names each row's model")
    quantile_column: Text | None = Field(
        None, description="In a long table, holds each row's quantile level"
    )
    series: Names = Field((), description="The columns that identify one thing being forecast")
    time: Text | None = Field(None, description="The column of dates, timestamps or whole numbers")
    cutoff: Text | None = Field(
        None, description="The column of the last time whose actual the forecast could use"
    )
    horizon: Text | None = Field(None, description="The column of steps from the cutoff to `time`")
    step: PositiveLength | None = Field(
        None, description="The length of one step; by default the longest that every time falls on"
    )
    season: Annotated[int | str, WithJsonSchema({"type": ["integer", "string"]})] = Field(
        1, description="The steps in a season: a number or a column"
    )
    weight: Text | None = Field(None, description="The column of row weights")
    metrics: Annotated[tuple[MetricOrName, ...], MANY] = Field(
        (), description="What to measure; the first is the headline"
    )
    average: Literal["rows", "series"] = Field(
        "rows", description="Pool all rows, or take the mean of the series' scores"
    )
    baseline: Annotated[tuple[BaselineOrName, ...], MANY] = Field(
        (), description="What the models must beat; the first is the reference for skill"
    )
    slices: Annotated[tuple[SlicingOrOne, ...], MANY] = Field(
        (), description="Ways to group the rows; a list inside the list is a cross"
    )
    costs: Costs | None = Field(None, description="What a miss costs on each side")
    window: Window | None = Field(None, description="The times to score; by default all")
    keep_forecasts: Literal["all", "latest"] = Field(
        "all", description="Score every forecast of a series and time, or only the newest"
    )
    grain: Grain | None = Field(None, description="Sum to this level before scoring")
    when_prediction_missing: Literal["skip_row", "own_rows", "fail"] = Field(
        "skip_row", description="Score the rows that all models have, each model's own, or stop"
    )
    when_actual_missing: Literal["skip_row", "zero", "fail"] = Field(
        "skip_row", description="Leave the row out, take the actual as 0, or stop"
    )
    confidence: float = Field(0.95, gt=0, le=0.999999, description="The level of the intervals")
    tolerance: float = Field(0.1, ge=0, description="Relative bias that is not worth a finding")
    gates: Annotated[tuple[Gate, ...], MANY] = Field((), description="What a run must meet")
    accept: Annotated[tuple[Acceptance, ...], MANY] = Field(
        (), description="Findings that the team lives with"
    )
    engine: Literal["duckdb", "spark"] = Field("duckdb", description="What runs the row work")

    _origin: Origin = PrivateAttr(default_factory=Origin)

    @field_validator("season", mode="plain")
    @classmethod
    def _steps_or_column(cls, value: Any) -> int | str:
        if not isinstance(value, int | str) or not str(value).strip():
            raise ValueError("write a whole number of steps, or a column.")
        if not str(value).lstrip("+-")[:1].isdigit():
            return value
        if not (str(value).isdecimal() and 1 <= float(value) <= 1e9):
            raise ValueError("a season is a whole number of steps from 1 up, such as 7 or 24.")
        return int(value)

    @field_serializer("slices", mode="wrap")
    def _lone_slices_as_written(self, value: Any, handler: Any) -> Any:
        return [cross[0] if len(cross) == 1 else list(cross) for cross in handler(value)]

    @property
    def origin(self) -> Origin:
        return self._origin

    @property
    def is_long(self) -> bool:
        return bool(self.model_column or self.quantile_column)

    @property
    def has_quantiles(self) -> bool:
        return bool(self.quantile_column or any(p.quantiles for p in self.predictions.values()))

    @property
    def has_cutoffs(self) -> bool:
        return bool(self.cutoff or self.horizon)

    @property
    def ranks_series(self) -> bool:
        """Whether series are sliced by their size."""
        dimensions = (dimension for slicing in self.slicings for dimension in slicing)
        return bool(self.series) and any(each.column == SIZE_DECILE for each in dimensions)

    @property
    def methods(self) -> list[str]:
        """The built-in baselines that are asked for."""
        return [each.method for each in self.baseline if each.method not in (None, "none")]

    def measure(self, name: str) -> Measure:
        if any(choice.name == name and choice.mean_of for choice in self.metrics):
            return catalogue.own(name)
        linear = self.costs and self.costs.growth == "linear"
        return catalogue.find(name, self.costs.target if self.costs and linear else None)

    def needs(self, need: str) -> bool:
        """Whether any scored metric does."""
        return any(need in measure.metric.needs for measure in self.measures)

    @property
    def headline(self) -> Measure:
        return self.measure(self.metrics[0].name)

    @property
    def measures(self) -> list[Measure]:
        """All that is scored: the listed metrics, then `cost` and gated ones if not listed."""
        measures = [self.measure(choice.name) for choice in self.metrics]
        for name in [*["cost"] * bool(self.costs), *(g.metric for g in self.gates if g.metric)]:
            if self.measure(name).id not in {measure.id for measure in measures}:
                measures.append(self.measure(name))
        return measures

    @property
    def slicings(self) -> list[Slicing]:
        """Overall, then the listed slicings, then gated ones if not listed."""
        slicings: list[Slicing] = [(), *self.slices]
        for gate in self.gates:
            if not any(map(gate.tests, slicings)):
                slicings.append(gate.slicing)
        return slicings

    def as_json(self) -> dict[str, Any]:
        """The spec with its defaults filled in. It loads again as the same spec."""
        return self.model_dump(mode="json")

    def digest(self) -> str:
        """A hash of what decides the scores."""
        decisive = self.model_dump(mode="json", exclude=NOT_IN_THE_SCORES, exclude_defaults=True)
        for remark in ("currency", "note"):
            decisive.get("costs", {}).pop(remark, None)
        metrics = [[self.measure(each.name).id, each.mean_of] for each in self.metrics]
        decisive["metrics"] = [metrics[0], *sorted(metrics[1:], key=str)]
        decisive["slices"] = sorted(decisive.get("slices", []), key=str)
        return hashlib.sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()[:16]
