"""One run's numbers: the questions that every scorecard asks, and ways to look up the answers."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property
from itertools import permutations
from typing import Any

import polars as pl

from evalspec.engine.models import Forecast
from evalspec.engine.rows import Rows
from evalspec.engine.status import Status
from evalspec.metrics.recipe import Measure, count
from evalspec.scorecard.model import Comparison
from evalspec.scoring import probes
from evalspec.scoring.rounding import rounded
from evalspec.scoring.scorer import Question, Scorer

SHOWN = ("value", "rival_value", "skill")
WIDEST = 100  # Keeps an interval finite, at any confidence.


def with_interval(question: Question, found: pl.DataFrame) -> pl.DataFrame:
    """An answer, rounded, with `low` and `high` for its skill if it has one, else its value."""
    paired = any(len(names) == 2 for names in question.subjects[:1])
    columns = found.to_dict()
    shown = {name: columns[name] for name in SHOWN[: 3 if paired else 1] if name in columns}
    columns["low"] = columns["high"] = error = columns["error"]
    if error.count():
        reach, bounds = error * columns["critical"], question.measure.metric.bounds
        if paired:
            shown["low"], shown["high"] = _of_skill(shown["skill"], reach)
        else:
            shown["low"], shown["high"] = _of_value(shown["value"], reach, *bounds)
    return pl.DataFrame(columns | {name: rounded(each) for name, each in shown.items()})


def _of_value(
    value: pl.Series, reach: pl.Series, least: float | None, most: float | None
) -> list[pl.Series]:
    ends = [value - reach, value + reach]
    return ends if least is None and most is None else [end.clip(least, most) for end in ends]


def _of_skill(skill: pl.Series, reach: pl.Series) -> tuple[pl.Series, pl.Series]:
    """On the log of the two scores' ratio, so that A beats B just when B loses to A."""
    ratio = 1.0 - skill
    factor = pl.select(pl.lit(reach / ratio).fill_nan(0).clip(None, WIDEST).exp()).to_series()
    return 1.0 - ratio * factor, 1.0 - ratio / factor


class Study:
    """Several threads may read it. At worst, two of them round the same answer."""

    def __init__(self, rows: Rows, more: Callable[["Study"], Iterable[Question]]) -> None:
        self.rows, self.spec = rows, rows.spec
        self.measures, self.headline = self.spec.measures, self.spec.headline
        self.models = [model.name for model in rows.models]
        self.reference = next(iter(rows.baseline_names), None)
        self.cost = next((each for each in self.measures if each.id == "cost"), None)
        self.loss = probes.summed_cost if self.cost else probes.absolute_error
        self._scorer = Scorer(rows, [*self._questions(), *more(self)], probes.TRENDS.values())
        self.sums = self._scorer.sums
        self.skills = cache(self._skills)
        self._rounded: dict[Question, pl.DataFrame] = {}
        self._overall: dict[Question, dict[tuple[str, ...], dict[str, Any]]] = {}

    def measure(self, name: str) -> Measure:
        """The scored measure that a gate means, however it spells it."""
        return next(each for each in self.measures if each.id == self.spec.measure(name).id)

    def scores(self, measure: Measure) -> Question:
        return Question(measure, tuple((name,) for name in self.rows.forecasts))

    def skill(self, measure: Measure, rival: str | None = None) -> Question:
        """Every other forecast against a rival, by default the reference."""
        rival = rival or self.reference
        others = [name for name in self.rows.forecasts if name != rival]
        able = rival in self.rows.forecasts and measure.has_skill
        return Question(measure, tuple((name, rival) for name in others if able and rival))

    def duels(self, measure: Measure) -> Question:
        return Question(measure, tuple(permutations(self.rows.forecasts, 2)), sliced=False)

    def fact(self, measure: Measure, *, sliced: bool = False, baselines: bool = False) -> Question:
        """A plain number for each model, over pooled rows and with no interval."""
        names = self.rows.forecasts if baselines else self.models
        return Question(measure, tuple((n,) for n in names), sliced, error=False, pooled=True)

    def test(self, measure: Measure, names: Iterable[str]) -> Question:
        return Question(measure, tuple((name,) for name in names), for_test=True, pooled=True)

    @property
    def cost_when_low(self) -> Question:
        return replace(self.fact(probes.cost_when_low, baselines=True), pooled=False)

    def calibration(self, model: Forecast) -> dict[float, list[Question]]:
        """For each quantile that a model says it gives, the shares below and at or below it."""
        stated = model.declared.level if model.declared else None
        shares = (probes.below, probes.at_or_below)
        return {
            level: [
                Question(replace(share, argument=level), ((model.name,),), False, pooled=True)
                for share in shares
            ]
            for level in model.row.quantiles or ([stated] if stated else [])
        }

    def _questions(self) -> Iterator[Question]:
        for measure in self.measures:
            yield from (self.scores(measure), self.skill(measure))
        yield from (self.duels(measure) for measure in filter(None, (self.headline, self.cost)))
        yield self.fact(probes.row_count, sliced=True, baselines=True)
        yield self.fact(probes.RELATIVE_BIAS, sliced=True)
        yield self.fact(self.loss, sliced=True)
        yield from (self.fact(probes.absolute_error), self.fact(probes.squared_error))
        if self.cost:
            yield self.cost_when_low
        if self.spec.costs and self.spec.costs.vary:
            yield self.fact(probes.target_quantile, sliced=True)
        for model in self.rows.models:
            yield from (each for pair in self.calibration(model).values() for each in pair)

    def __getitem__(self, question: Question) -> pl.DataFrame:
        return self._scorer[question]

    def with_interval(self, question: Question) -> pl.DataFrame:
        if question not in self._rounded:
            self._rounded[question] = with_interval(question, self[question])
        return self._rounded[question]

    def _skills(self, measure: Measure) -> dict[str, pl.DataFrame]:
        """For each forecast, its `skill`, `skill_low` and `skill_high` in each group."""
        question, groups = self.skill(measure), self.sums.group_count
        found = self[question].drop("value", "rival_value")  # They take long to round.
        found = with_interval(question, found)
        found = found.select_seq("skill", skill_low="low", skill_high="high")
        parts = zip(question.subjects, found.iter_slices(groups), strict=True)
        nulls = pl.Series([None], dtype=pl.Float64).new_from_index(0, groups)
        blank = dict.fromkeys(
            self.rows.forecasts, pl.DataFrame(dict.fromkeys(found.columns, nulls))
        )
        return blank | {names[0]: part for names, part in parts}

    def overall(self, question: Question, *names: str) -> dict[str, Any]:
        """One subject's row of `with_interval`, for the overall group."""
        return self._overalls(question)[names]

    def _overalls(self, question: Question) -> dict[tuple[str, ...], dict[str, Any]]:
        """Hashing a question takes a step for each subject, so loops look it up once."""
        if question not in self._overall:
            groups = self.sums.group_count if question.sliced else 1
            ready = self._rounded.get(question)
            found = self[question] if ready is None else ready
            found = found[pl.Series(range(0, found.height, groups), dtype=pl.UInt32)]
            found = with_interval(question, found) if ready is None else found
            self._overall[question] = dict(zip(question.subjects, found.to_dicts(), strict=True))
        return self._overall[question]

    def by_group(self, question: Question, *names: str) -> pl.DataFrame:
        """One subject's rows of `with_interval`: one for each group, in order."""
        groups = self.sums.group_count
        return self.with_interval(question).slice(question.subjects.index(names) * groups, groups)

    def over_time(self, model: str) -> pl.DataFrame:
        return self._scorer.over_time(probes.TRENDS, model)

    def comparison(self, measure: Measure, row: Mapping[str, Any]) -> Comparison:
        """A row of a paired answer, as the scorecard holds it."""
        return Comparison(
            slice=self.label(row["group"]),
            metric=measure.name,
            model=row["forecast"],
            against=row["rival"],
            against_value=row["rival_value"],
            **{name: row[name] for name in ("n", "value", "skill", "low", "high")},
        )

    def value(self, question: Question, name: str) -> float | None:
        value: float | None = self.overall(question, name)["value"]
        return value

    def ranking(self, measure: Measure, names: Iterable[str]) -> list[str]:
        """Best first, by wins on shared rows, since own rows can be easier or harder."""
        chosen = list(names)
        duels, scores = self._overalls(self.duels(measure)), self._overalls(self.scores(measure))

        def badness(value: float | None) -> float:
            found = None if value is None else measure.badness(value)
            return float("inf") if found is None else found

        def losses(name: str) -> int:
            met = (duels[name, other] for other in chosen if other != name)
            return sum(badness(duel["value"]) > badness(duel["rival_value"]) for duel in met)

        own = {name: badness(scores[name,]["value"]) for name in chosen}
        return sorted(chosen, key=lambda name: (own[name] == float("inf"), losses(name), own[name]))

    @cached_property
    def ranked(self) -> list[str]:
        """The models, best on the headline first."""
        return self.ranking(self.headline, self.models)

    @cached_property
    def target_quantile(self) -> float | None:
        costs = self.spec.costs
        if costs and costs.vary:
            return self.value(self.fact(probes.target_quantile, sliced=True), self.ranked[0])
        return costs.target if costs else None

    def targets(self, model: str) -> pl.Expr:
        """The costs' quantile for each group, on a model's rows."""
        if self.spec.costs and self.spec.costs.vary:
            question = self.fact(probes.target_quantile, sliced=True)
            return pl.lit(self.by_group(question, model)["value"])
        return pl.lit(self.target_quantile, pl.Float64)

    @property
    def currency(self) -> str | None:
        costs = self.spec.costs
        return costs.currency if costs and costs.is_money else None

    @property
    def scored(self) -> int:
        return self.sums.by_status[Status.SCORED][0]

    @cached_property
    def n(self) -> int:
        """The scored rows, after any sum to a grain."""
        return int(self.sums.overall[self.sums.terms.name(count())].sum())

    @cached_property
    def scored_steps(self) -> tuple[int, int]:
        return self._scorer.steps

    def slicing_of(self, group: int) -> int:
        return bisect_right([each.start for each in self.sums.groups], group) - 1

    def label(self, group: int) -> dict[str, str | None]:
        groups = self.sums.groups[self.slicing_of(group)]
        return groups.labels.row(group - groups.start, named=True) if group else {}

    def cuts_the_actual(self, slicing: int) -> bool:
        columns = self.rows.columns
        return any(
            columns.dimensions[each] is columns.actual for each in self.sums.slicings[slicing]
        )
