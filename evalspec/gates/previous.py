"""Each model against itself, one window earlier."""

from functools import cached_property

import polars as pl

from evalspec.errors import NothingToScoreError
from evalspec.metrics.recipe import Measure
from evalspec.scoring import student
from evalspec.scoring.scorer import SCHEMA, Question, Scorer
from evalspec.scoring.study import Study, with_interval
from evalspec.spec.gates import PREVIOUS_WINDOW


class PreviousWindow:
    def __init__(self, study: Study) -> None:
        self._study = study

    def skill(self, measure: Measure, model: str) -> pl.DataFrame:
        """As `Study.by_group` gives a skill. The two windows' errors are taken as independent."""
        study = self._study
        now = study[study.scores(measure)].filter(forecast=model)
        then = self._earlier(measure, model).select(
            "group", before="value", before_error="error", before_freedom="freedom"
        )
        ratio = pl.when(pl.col("before") > 0).then(pl.col("value") / pl.col("before"))
        error = (pl.col("error") ** 2 + (ratio * pl.col("before_error")) ** 2).sqrt()
        fewer = pl.min_horizontal("freedom", "before_freedom")
        found = now.join(then, on="group", how="left", maintain_order="left").with_columns(
            rival=pl.lit(PREVIOUS_WINDOW),
            rival_value="before",
            skill=pl.when((1 - ratio).abs() < 1e-12).then(0.0).otherwise(1 - ratio),
            error=error / pl.col("before"),
            freedom=fewer,
        )
        question = Question(measure, ((model, PREVIOUS_WINDOW),))
        critical = student.criticals(study.spec.confidence, found["freedom"])
        return with_interval(question, found.with_columns(critical=critical))

    def _earlier(self, measure: Measure, model: str) -> pl.DataFrame:
        """The earlier scores, under this window's numbers for the groups."""
        if self._scored is None:
            return SCHEMA.to_frame()
        scorer, questions = self._scored
        found = scorer[questions[measure]].filter(forecast=model).rename({"group": "earlier"})
        return found.join(self._same_groups, on="earlier")

    @cached_property
    def _scored(self) -> tuple[Scorer, dict[Measure, Question]] | None:
        study = self._study
        gated = (gate.metric for gate in study.spec.gates if gate.against == PREVIOUS_WINDOW)
        try:
            rows = study.rows.previous_window()
            names = tuple((name,) for name in rows.forecasts)
            questions = {m: Question(m, names) for m in (study.measure(g or "") for g in gated)}
            return Scorer(rows, questions.values()), questions
        except NothingToScoreError:
            return None

    @cached_property
    def _same_groups(self) -> pl.DataFrame:
        assert self._scored
        parts = []
        for now, then in zip(self._study.sums.groups, self._scored[0].sums.groups, strict=True):
            ours = now.texts.to_frame("text").with_row_index("group", now.start)
            theirs = then.texts.to_frame("text").with_row_index("earlier", then.start)
            parts.append(ours.join(theirs, on="text").drop("text"))
        return pl.concat(parts)
