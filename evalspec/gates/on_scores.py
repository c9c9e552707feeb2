"""Gates on a metric: bounds on its value, and on its skill against a rival."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from evalspec.errors import suggest
from evalspec.gates.on_rows import Outcome
from evalspec.gates.previous import PreviousWindow
from evalspec.gates.wording import bound, seen
from evalspec.phrases import counted, group_name
from evalspec.scorecard.model import Comparison
from evalspec.scoring import probes
from evalspec.scoring.study import Study
from evalspec.spec.gates import PREVIOUS_WINDOW, Gate

MOST_COMPARISONS = 1000


class UntestableError(Exception):
    """What the gate is about is not in this run."""


class ScoreGate:
    def __init__(self, study: Study, gate: Gate, previous: PreviousWindow) -> None:
        self._study, self._gate, self._previous = study, gate, previous
        self._measure = study.measure(gate.metric or "")
        self._rival = gate.against or study.reference
        self.comparisons: list[Comparison] = []

    def outcome(self) -> Outcome:
        try:
            groups = self._groups()
            tests = pl.concat(
                test for model in self._models() for test in self._tests(model, groups)
            )
        except UntestableError as error:
            return Outcome(None, str(error))
        tests = tests.sort("room", "group", maintain_order=True)
        failed = tests.filter(pl.col("room").fill_null(-1) < 0)
        worst = tests.row(0, named=True)
        if failed.is_empty():
            return Outcome(worst["observed"], None)
        others = failed.select("group", "forecast").n_unique() - 1
        more = f" {counted(others, 'other score')} fail{'s' * (others == 1)} too." * bool(others)
        return Outcome(worst["observed"], self._failure(worst) + more)

    def _models(self) -> list[str]:
        gate, known = self._gate, self._study.rows.forecasts
        for name in (gate.model, gate.against):
            if name and name not in (*known, PREVIOUS_WINDOW):
                raise UntestableError(f"{name} has no forecast to score. {suggest(name, known)}")
        only_skill = gate.min is None and gate.max is None
        models = [gate.model] if gate.model else self._study.models
        models = [name for name in models if not (only_skill and name == self._rival)]
        if not models:
            raise UntestableError(f"There is no model to set against {self._rival}.")
        return models

    def _groups(self) -> pl.Series:
        gate, study = self._gate, self._study
        index = next(i for i, slicing in enumerate(study.sums.slicings) if gate.tests(slicing))
        groups = study.sums.groups[index]
        numbers = pl.int_range(
            groups.start, groups.start + groups.size, dtype=pl.UInt32, eager=True
        )
        is_wanted = numbers.is_not_null()
        for name, label in gate.group.items():
            labels = groups.labels.get_column(name)
            is_wanted &= labels.is_null() if label is None else labels.eq_missing(label.strip())
        if not is_wanted.any():
            raise UntestableError(f"No scored row has {group_name(gate.group)}.")
        return numbers.filter(is_wanted)

    def _tests(self, model: str, groups: pl.Series) -> Iterator[pl.DataFrame]:
        gate, study = self._gate, self._study
        if gate.min_rows:
            counts = study.by_group(
                study.fact(probes.row_count, sliced=True, baselines=True), model
            )
            groups = groups.filter(counts["n"].gather(groups) >= gate.min_rows)
            if groups.is_empty():
                raise UntestableError(f"No group has {gate.min_rows:,} scored rows of {model}.")
        scores = study.by_group(study.scores(self._measure), model)[groups]
        if gate.min is not None:
            yield self._test(scores, "value", "low", gate.min)
        if gate.max is not None:
            yield self._test(scores, "value", "high", gate.max)
        if gate.min_skill is not None and model != self._rival:
            skills = self._skills(model)[groups]
            yield self._test(skills, "skill", "low", gate.min_skill)
            shown = skills.sort("skill", "group").head(MOST_COMPARISONS).sort("group")
            self.comparisons += [study.comparison(self._measure, row) for row in shown.to_dicts()]

    def _skills(self, model: str) -> pl.DataFrame:
        study, rival = self._study, self._rival or ""
        if rival == PREVIOUS_WINDOW:
            return self._previous.skill(self._measure, model)
        return study.by_group(study.skill(self._measure, rival), model, rival)

    def _test(self, found: pl.DataFrame, what: str, end: str, limit: float) -> pl.DataFrame:
        observed = pl.col(end if self._gate.confident else what)
        return found.select(
            *("forecast", "group", "n", "undefined", "rival_value"),
            centre=pl.col(what),
            what=pl.lit(what),
            limit=pl.lit(limit, pl.Float64),
            observed=observed,
            room=observed - limit if end == "low" else limit - observed,
        )

    def _failure(self, row: dict[str, Any]) -> str:
        is_skill, unit = row["what"] == "skill", self._measure.metric.unit
        subject = f"{self._measure.name} of {row['forecast']}"
        if is_skill:
            subject, unit = f"The skill on {subject} against {self._rival}", "percent"
        if row["group"]:
            subject += f" where {group_name(self._study.label(row['group']))}"
        if row["centre"] is None:
            no_skill = (
                f"{self._rival} {'has no score' if row['rival_value'] is None else 'scores 0'}"
            )
            return f"{subject} is undefined: {row['undefined'] or no_skill}."
        if row["observed"] is None:
            return f"{subject} has no interval, as it needs 3 blocks and a metric made of sums."
        verb = "could be as bad as" if self._gate.confident else "is"
        side = "under" if row["observed"] < row["limit"] else "over"
        value = seen(row["observed"], row["limit"], unit)
        return f"{subject} {verb} {value}, {side} the limit of {bound(row['limit'], unit)}."
