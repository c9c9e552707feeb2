"""What `explain` found. This is also its JSON."""

from pydantic import Field

from evalspec.scorecard.finding import Record
from evalspec.scorecard.model import RowCounts

# The metric that was followed, to what its best constant scores on each metric.
Outcomes = dict[str, dict[str, float | None]]


class WithinSeries(Record):
    """The same question, with a constant of its own for each series."""

    series: int = Field(description="How many series have scored rows")
    mean_constant: dict[str, float | None] = Field(description="Over all rows, by metric")
    scores: Outcomes = Field(description="What following each metric scores")


class Objective(Record):
    """How to train for the costs with one library."""

    parameters: dict[str, str | float] | None = Field(description="Null if it has none built in")
    code: str | None = Field(description="The estimator in Python; null if it cannot be done")


class Training(Record):
    """The training loss that matches the costs."""

    objectives: dict[str, Objective] = Field(description="By library")
    helper: str | None = Field(description="Python that an objective's code needs first")
    notes: list[str] = Field(description="What else training must take into account")


class StatedCosts(Record):
    """The costs as they were understood."""

    target_quantile: float | None = Field(description="low / (low + high); by rows, from sums")
    currency: str | None = Field(description="Set only when the costs are money")
    in_words: str = Field(description="The costs, restated")


class Explanation(Record):
    """The best constant forecast under each metric, and what following it would score."""

    actual: str = Field(description="The column of what happened")
    rows: RowCounts = Field(description="What became of each row")
    best_constant: dict[str, float | None] = Field(description="Null if no constant is best")
    aims_at: dict[str, str] = Field(description="What each of those constants is, in words")
    scores: Outcomes = Field(description="What following each metric scores")
    within_series: WithinSeries | None = Field(description="Null without several series")
    costs: StatedCosts | None = Field(description="Null when none are stated")
    training: Training | None = Field(description="Null without costs")
    notes: list[str] = Field(description="What a reader must know")
