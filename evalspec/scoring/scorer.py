"""Answers questions about forecasts from the sums: values, skill, and their standard errors.

A standard error comes from linearising the metric's formula and treating blocks as independent.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import polars as pl

from evalspec.engine.rows import Rows
from evalspec.engine.sums import Patterns, Sums
from evalspec.engine.terms import FIRST, LAST, Terms
from evalspec.metrics.quantity import Quantity
from evalspec.metrics.recipe import Measure, Recipe
from evalspec.metrics.row import UnsuitableError
from evalspec.scoring import views
from evalspec.scoring.stacks import Counts, Held, stacked, variance_of, where
from evalspec.scoring.views import BySeries, Side, View

SCHEMA = pl.Schema(
    {
        "forecast": pl.String,
        "rival": pl.String,
        "group": pl.UInt32,
        "n": pl.Int64,
        "value": pl.Float64,
        "undefined": pl.String,
        "rival_value": pl.Float64,
        "skill": pl.Float64,
        "error": pl.Float64,  # The standard error of skill if there is a rival, else of the value.
        "freedom": pl.Int64,
        "critical": pl.Float64,  # How many errors the interval reaches to each side.
    }
)
_BLANKS = SCHEMA.to_frame().clear(1).get_columns()
Subjects = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Question:
    """A measure of some forecasts, each alone or with a rival, on the rows that both have."""

    measure: Measure
    subjects: tuple[tuple[str] | tuple[str, str], ...]
    sliced: bool = True  # For every group, or only overall.
    error: bool = True
    for_test: bool = False  # Take the error over the finer blocks that a test needs.
    pooled: bool = False  # Over rows, even under `average: series`.


class Subject(NamedTuple):
    names: tuple[str, ...]
    recipes: list[Recipe]
    sides: list[Side]


class Scorer:
    """All questions come first, so that one pass over the rows serves them all."""

    def __init__(
        self, rows: Rows, questions: Iterable[Question], trends: Iterable[Measure] = ()
    ) -> None:
        self._rows = rows
        self._terms = Terms(weighted=bool(rows.spec.weight))
        self._recipes: dict[tuple[Measure, str, str | None], tuple[Recipe, Side] | str] = {}
        self._numbered = cache(_numbered)  # Most questions are about the same subjects.
        self._sliced: dict[str | None, set[str]] = defaultdict(set)  # The terms, by unit.
        self._ends = _ends(rows, self._terms)
        asked = list(dict.fromkeys(questions))
        for question in asked:
            self._register(question)
        for measure in trends if rows.blocks.kind == "times" else ():
            for model in rows.models:
                self._recipe(measure, model.name)
        self._answer(asked, frozenset())
        if self._imprecise:
            groups = list(enumerate(self.sums.groups))
            owners = (max(i for i, each in groups if each.start <= g) for g in self._imprecise)
            self._answer(asked, frozenset(owners))

    def __getitem__(self, question: Question) -> pl.DataFrame:
        """A row for each subject and group, in that order, with the columns of SCHEMA."""
        return self._answers[question]

    @property
    def steps(self) -> tuple[int, int]:
        """The first and the last scored step."""
        first, last = self._ends
        ends: tuple[int, int] = self.sums.overall.select_seq(a=first.min(), z=last.max()).row(0)
        return ends

    def over_time(self, trends: Mapping[str, Measure], model: str) -> pl.DataFrame:
        """Some of the `trends`, for each stretch of time. `t` is the stretch's first step."""
        cells = self._cells(self.sums.shared_by([model]), 1)
        cells = cells.with_columns_seq(min_t=self._ends[0])
        totals = views.rolled_up(cells, ["tick"]).sort("tick").to_dict()
        columns: dict[str, pl.Series | None] = {"t": totals["min_t"]}
        for name, measure in trends.items():
            columns[name] = None
            if not isinstance(found := self._recipe(measure, model), str):
                value = found[0].formula(views.quantities(totals, found[1])).value
                columns[name] = where(value, value.is_finite())
        return pl.DataFrame(columns, schema_overrides=dict.fromkeys(trends, pl.Float64))

    def _answer(self, questions: list[Question], centred: frozenset[int]) -> None:
        rows, sliced = self._rows, set().union(*self._sliced.values())
        self.sums = Sums(rows, self._terms, rows.spec.slicings, centred, sliced=sliced)
        self._counts: dict[Hashable, Counts] = {}
        self._views: dict[Hashable, View] = {}
        self._medians: dict[Hashable, pl.DataFrame] = {}
        self._imprecise: set[int] = set()
        self._answers = {question: self._frame(question) for question in questions}

    def _recipe(
        self, measure: Measure, name: str, share: str | None = None
    ) -> tuple[Recipe, Side] | str:
        """A forecast's recipe and its columns, or why the measure does not suit it."""
        key, row = (measure, name, share), self._rows.forecasts[name].row
        if key not in self._recipes:
            try:
                recipe = measure.recipe(replace(row, share=share) if share else row)
                side = {role: self._terms.name(term) for role, term in recipe.terms.items()}
                self._recipes[key] = recipe, side
            except UnsuitableError as error:
                self._recipes[key] = str(error)
        return self._recipes[key]

    def _subjects(self, question: Question) -> list[Subject]:
        subjects = []
        for names in question.subjects:
            # Rivals pay the same share of each row, or whichever forecast it less often would lose.
            shares = (self._rows.forecasts[name].row.share for name in names)
            share = max(shares) if "share" in question.measure.metric.needs else None
            found = [self._recipe(question.measure, name, share) for name in names]
            suited = [each for each in found if not isinstance(each, str)]
            if len(suited) == len(names):
                subjects.append(Subject(names, [r for r, _ in suited], [s for _, s in suited]))
        return subjects

    def _register(self, question: Question) -> None:
        subjects = self._subjects(question)
        names = {name for subject in subjects for side in subject.sides for name in side.values()}
        if subjects and question.error and self._rows.blocks.kind == "rows":
            recipe = subjects[0].recipes[0]
            trial = {role: Quantity(pl.Series([1.0]), {role: 1.0}) for role in recipe.terms}
            roles = [str(role) for role in recipe.formula(trial).slopes]
            for subject in subjects:
                used = {side[role] for side in subject.sides for role in roles}
                summed = sorted(column for column in used if column.startswith("sum_"))
                pairs = combinations_with_replacement(summed, 2)
                names |= {self._terms.product(*pair) for pair in pairs}
        if question.sliced:
            self._sliced[self._unit(question)] |= names

    def _frame(self, question: Question) -> pl.DataFrame:
        groups = self.sums.group_count if question.sliced else 1
        subjects = self._subjects(question)
        found = self._estimates(question, subjects, groups) if subjects else SCHEMA.to_frame()
        if len(subjects) == len(question.subjects):
            return found
        starts = {subject.names: index * groups for index, subject in enumerate(subjects)}
        parts = []
        for names in question.subjects:
            if names in starts:
                parts.append(found.slice(starts[names], groups))
            else:
                recipes = (self._recipe(question.measure, name) for name in names)
                reason = next(each for each in recipes if isinstance(each, str))
                blank = _conformed(self._numbered((names,), groups))
                parts.append(
                    blank.with_columns_seq(n=pl.lit(0, pl.Int64), undefined=pl.lit(reason))
                )
        return pl.concat(parts)

    def _estimates(self, question: Question, subjects: list[Subject], groups: int) -> pl.DataFrame:
        """All subjects are stacked, so each formula runs once however many models there are."""
        recipe = subjects[0].recipes[0]
        summed = all(term.reduce == "sum" for role, term in recipe.terms.items() if role == "value")
        if self._rows.spec.average == "series" and not question.pooled:
            recipe = views.MEAN_OF_SERIES
            held = [self._by_series(question, subject, groups) for subject in subjects]
        else:
            held = [self._pooled(question, subject, groups) for subject in subjects]
        has_error = question.error and summed
        sums = [stacked(held, side, has_error) for side in range(len(subjects[0].names))]
        values = [recipe.formula(each) for each in sums]
        reasons = [views.reasons(recipe, s, v.value) for s, v in zip(sums, values, strict=True)]
        shown = [
            each.value if why is None else where(each.value, why.is_null())
            for each, why in zip(values, reasons, strict=True)
        ]
        counts = self._counted(held, sums[0]["n"].value)
        keys = self._numbered(tuple(subject.names for subject in subjects), groups)
        columns: dict[str, pl.Series | None] = {
            **keys,
            "n": counts.n,
            "value": shown[0],
            "undefined": reasons[0],
        }
        if recipe.imprecise:
            self._imprecise |= {*keys["group"].filter(recipe.imprecise(sums[0]))}

        estimate, known = values[0], shown[0]
        if len(sums) == 2:
            columns["rival_value"] = shown[1]
            if not question.measure.has_skill:
                return _conformed(columns)
            estimate = (values[0] / values[1]).complement()
            known = where(estimate.value, shown[0].is_not_null() & (shown[1] > 0))
            columns["skill"] = known
        if has_error:
            variance = variance_of(estimate, known, [view for view, _, _ in held])
            error = (variance * counts.correction).sqrt()
            columns["error"] = where(error, error.is_finite())
            columns |= {"freedom": counts.freedom, "critical": counts.critical}
        return _conformed(columns)

    def _counted(self, held: list[Held], n: pl.Series) -> Counts:
        """Most metrics stand on the same rows, and so share these."""
        key = tuple((view, sides[0]["n"]) for view, _, sides in held)
        if key not in self._counts:
            self._counts[key] = Counts.of(held, n, self._rows.spec.confidence)
        return self._counts[key]

    def _unit(self, question: Question) -> str | None:
        blocks = self._rows.blocks
        if blocks.kind == "times":
            return "tick" if question.for_test and blocks.tests_by_tick else "block"
        return "sid" if blocks.kind == "series" else None

    def _cells(self, patterns: Patterns | None, groups: int) -> pl.DataFrame:
        cells = self.sums.overall if groups == 1 else self.sums.cells
        return cells if patterns is None else cells.filter(pl.col("pattern").is_in([*patterns]))

    def _pooled(self, question: Question, subject: Subject, groups: int) -> Held:
        patterns, unit = self.sums.shared_by(subject.names), self._unit(question)
        key = patterns, groups, unit
        if key not in self._views:
            unused = {*self._terms.additive} - self._sliced[unit] if groups > 1 else ()
            cells = self._cells(patterns, groups).drop(unused, strict=False)
            self._views[key] = View(cells, groups, unit, self._terms)
        view = self._views[key]
        medians = self._medians_of(subject, [], groups)
        extra = {name: views.aligned(found, groups)["median"] for name, found in medians.items()}
        return view, extra, subject.sides

    def _by_series(self, question: Question, subject: Subject, groups: int) -> Held:
        cells = self._cells(self.sums.shared_by(subject.names), groups)
        unit, medians = self._unit(question) or "sid", self._medians_of(subject, ["sid"], groups)
        spread = BySeries.of(cells, unit, subject.recipes[0], subject.sides, medians)
        self._imprecise |= {*spread.imprecise}
        view = View(spread.cells, groups, unit, self._terms)
        return view, {}, BySeries.sides(len(subject.sides))

    def _medians_of(self, subject: Subject, by: list[str], groups: int) -> dict[str, pl.DataFrame]:
        found = {}
        slicings = len(self.sums.groups) if groups > 1 else 1
        for recipe, side in zip(subject.recipes, subject.sides, strict=True):
            for role, term in recipe.terms.items():
                key = side[role], self.sums.shared_by(subject.names), len(by), slicings
                if term.reduce == "median":
                    if key not in self._medians:
                        self._medians[key] = self.sums.medians(term, subject.names, by, slicings)
                    found[side[role]] = self._medians[key]
        return found


def _ends(rows: Rows, terms: Terms) -> tuple[pl.Expr, pl.Expr]:
    """An overall cell's first and last step. They cost two terms, unless its tick tells them."""
    if rows.blocks.kind != "times" or (rows.blocks.tick == 1 and not rows.spec.grain):
        step = pl.col("tick").cast(pl.Int64) + rows.blocks.first
        return step, step
    return pl.col(terms.name(FIRST)), pl.col(terms.name(LAST))


def _numbered(subjects: Subjects, groups: int) -> dict[str, pl.Series]:
    index = pl.int_range(len(subjects) * groups, dtype=pl.UInt32, eager=True)
    names = [pl.Series(each).gather(index // groups) for each in zip(*subjects, strict=True)]
    return {"group": index % groups, **dict(zip(("forecast", "rival"), names, strict=False))}


def _conformed(columns: Mapping[str, pl.Series | None]) -> pl.DataFrame:
    given = {name: column for name, column in columns.items() if column is not None}
    height = len(given["group"])
    return pl.DataFrame(
        {
            name: given[name].cast(dtype) if name in given else blank.new_from_index(0, height)
            for (name, dtype), blank in zip(SCHEMA.items(), _BLANKS, strict=True)
        }
    )
