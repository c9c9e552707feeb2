"""Format 1 of the scorecard. A field may be added, with a default; none may change or go."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, PrivateAttr

from evalspec.scorecard.finding import Finding, Record, Slice

if TYPE_CHECKING:
    import polars as pl

FORMAT_VERSION = 1


class Run(Record):
    """Which run this is."""

    id: str = Field(description="The name of the run's folder")
    created_at: str = Field(description="When it ran, in UTC")
    as_of: str = Field(description="--as-of, else the day that it ran")
    evalspec_version: str = Field(description="The release that wrote it")
    spec_hash: str = Field(description="Changes only with what decides the scores")
    data_fingerprint: str = Field(description="Changes with the scored actuals and predictions")


class Window(Record):
    """The first and last scored time."""

    start: str | int = Field(alias="from", description="The first scored time")
    end: str | int = Field(alias="to", description="The last scored time")


class RowCounts(Record):
    """What became of each row: read = scored + left out."""

    read: int = Field(description="The rows of `data` after `where`")
    scored: int = Field(description="The rows behind the scores")
    left_out: dict[str, int] = Field(description="The other rows, by reason")


class Score(Record):
    """One metric of one model on one group."""

    slice: Slice = Field(description="The group; {} is overall")
    model: str = Field(description="A model or a baseline")
    role: Literal["model", "baseline"] = Field(description="Which of the two it is")
    metric: str = Field(description="As the spec spells it")
    metric_id: str = Field(description="Spelt one way")
    n: int = Field(description="The rows that the value stands on")
    value: float | None = Field(description="Null when it is undefined")
    low: float | None = Field(description="The interval's lower end")
    high: float | None = Field(description="The interval's upper end")
    skill: float | None = Field(description="1 - model / reference, on the rows that both have")
    skill_low: float | None = Field(description="The lower end of skill's interval")
    skill_high: float | None = Field(description="The upper end of skill's interval")
    undefined: str | None = Field(description="Why the value is null")


class Comparison(Record):
    """One model against a rival, on the rows that both have."""

    slice: Slice = Field(description="The group; {} is overall")
    metric: str = Field(description="As the spec spells it")
    model: str = Field(description="The model")
    against: str = Field(description="A model, a baseline or previous_window")
    n: int = Field(description="The rows that both have")
    value: float | None = Field(description="The model's score")
    against_value: float | None = Field(description="The rival's score")
    skill: float | None = Field(description="1 - value / against_value")
    low: float | None = Field(description="The lower end of skill's interval")
    high: float | None = Field(description="The upper end of skill's interval")


class GateResult(Record):
    """How one gate came out."""

    description: str = Field(description="What was wanted")
    passed: bool = Field(description="False when the number is missing, too")
    observed: float | None = Field(description="The value nearest to failing, or furthest past it")
    reason: str | None = Field(description="What was seen and where, if it failed")
    line: int | None = Field(None, description="The gate's line in the spec")


class CostSplit(Record):
    """A forecast's mean cost, by the side missed."""

    model: str = Field(description="A model or a baseline")
    high: float = Field(description="From forecasts that were too high")
    low: float = Field(description="From forecasts that were too low")


class MissCost(Record):
    """One point of the cost curve. A miss of 20% on the cheaper side costs 1."""

    miss: float = Field(description="The forecast's relative error; positive is too high")
    cost: float = Field(description="What the stated costs make of it")
    headline: float | None = Field(description="What the headline makes of it, on that scale")


class CostFacts(Record):
    """The costs as they were understood."""

    target_quantile: float | None = Field(description="low / (low + high); by rows, from sums")
    is_money: bool = Field(description="False when the two answers are only a ratio")
    currency: str | None = Field(description="Set only when the costs are money")
    in_words: str = Field(description="The costs, restated")
    split: list[CostSplit] = Field(description="Each forecast's cost by side")
    curve: list[MissCost] = Field(description="The cost of a miss from 50% low to 50% high")


class MetricFacts(Record):
    """How to read a metric."""

    name: str = Field(description="As the spec spells it")
    id: str = Field(description="Spelt one way")
    unit: str = Field(description="actual, percent, number or cost")
    best: str | None = Field(description="low, high, zero, or argument (the number after the @)")
    aims_at: str | None = Field(description="The forecast that it rewards")
    symmetric: bool = Field(description="Whether it is blind to the side of a miss")


class Intervals(Record):
    """How the intervals were taken."""

    confidence: float = Field(description="Their level")
    blocks: Literal["times", "series", "rows"] = Field(description="What a block is made of")
    count: int = Field(description="How many blocks have scored rows")
    length: str | None = Field(description="How long a block of times is")


class GroupFacts(Record):
    """One model on one group, whichever metrics the spec lists."""

    slice: Slice = Field(description="The group; {} is overall")
    model: str = Field(description="The model")
    n: int = Field(description="The group's scored rows")
    headline: float | None = Field(description="The headline's value")
    skill: float | None = Field(description="The headline's skill")
    relative_bias: float | None = Field(description="Positive is too high")
    share_of_loss: float | None = Field(description="Of the model's cost, else absolute error")
    cheaper_if: Literal["higher", "lower"] | None = Field(
        None, description="The way that the forecast should have moved to cost less"
    )


class SlicingFacts(Record):
    """One slicing."""

    names: list[str] = Field(description="Its dimensions")
    count: int = Field(description="How many groups it has")
    kept: int = Field(description="How many of them this file holds")
    note: str | None = Field(description="What a reader must know about it")
    worst: list[Slice] = Field(description="Where the leading model loses the most, worst first")
    groups: list[GroupFacts] = Field(description="Each kept group, in its natural order")


class Trend(Record):
    """One model's totals over time. The lists run in step."""

    model: str = Field(description="The model")
    times: list[str] = Field(description="The first scored time of each stretch")
    is_mean: bool = Field(description="Means and not sums, since cutoffs can repeat an actual")
    actual: list[float | None] = Field(description="The sum or mean of actuals")
    forecast: list[float | None] = Field(description="The sum or mean of predictions")
    wmape: list[float | None] = Field(description="Absolute error over absolute actuals")
    relative_bias: list[float | None] = Field(description="Positive is too high")


class Calibration(Record):
    """How often the actual fell under one quantile of one model."""

    model: str = Field(description="The model")
    level: float = Field(description="The quantile")
    below: float | None = Field(description="The share of actuals below it")
    at_or_below: float | None = Field(description="The share at or below it")


class Summary(Record):
    """A scorecard without its long lists, for reading many runs at once."""

    format_version: int = Field(description="The scorecard format")
    name: str = Field(description="The spec's name")
    run: Run = Field(description="Which run this is")
    verdict: str = Field(description="Which model is best, by how much, and how surely")
    headline: str = Field(description="The first metric")
    leader: str = Field(description="The model that is best on the headline")
    ranking: list[str] = Field(description="The models, best first, by wins on shared rows")
    reference: str | None = Field(description="The baseline that skill is measured against")
    window: Window | None = Field(description="The first and last scored time")
    rows: RowCounts = Field(description="What became of each row")
    metrics: list[MetricFacts] = Field(description="Each scored metric")
    overall: list[GroupFacts] = Field(description="Each model's headline, skill and bias")
    findings: list[Finding] = Field(description="Warnings first")
    gates: list[GateResult] = Field(description="One for each gate of the spec, in order")
    costs: CostFacts | None = Field(description="Null when the spec states none")


class Scorecard(Summary):
    """Everything that one run found."""

    spec: dict[str, Any] = Field(description="The spec, with every default filled in")
    intervals: Intervals = Field(description="How the intervals were taken")
    notes: list[str] = Field(description="What was assumed, and what was not read as data")
    since_last_run: list[str] = Field(
        default_factory=list, description="What changed since the last comparable stored run"
    )
    comparisons: list[Comparison] = Field(description="Is A better than B?")
    slicings: list[SlicingFacts] = Field(description="Each slicing, with its groups")
    trends: list[Trend] = Field(description="Totals over time")
    calibration: list[Calibration] = Field(description="For models that aim at quantiles")
    scores: list[Score] = Field(description="Overall first; scores.parquet has them all")

    _frame: pl.DataFrame | Path | None = PrivateAttr(None)

    def with_frame(self, frame: pl.DataFrame | Path) -> Scorecard:
        """Attach every score, or the Parquet file that holds them."""
        self._frame = frame
        return self

    def to_polars(self) -> pl.DataFrame:
        """Every score, also of the groups that `scores` leaves out. `slice` is JSON text."""
        from evalspec.scorecard.frame import frame_of, read_frame

        if isinstance(self._frame, Path):
            return read_frame(self._frame)
        return frame_of(self.scores) if self._frame is None else self._frame

    def to_json(self) -> str:
        return self.model_dump_json() + "\n"

    def to_markdown(self) -> str:
        from evalspec.render.scorecard import markdown

        return markdown(self)

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def __repr__(self) -> str:
        return f"<Scorecard {self.name!r}: {self.verdict}>"

    def __str__(self) -> str:
        from evalspec.render.scorecard import text

        return text(self)
